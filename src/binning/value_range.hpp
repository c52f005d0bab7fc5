#pragma once

#include "core/double_pair.hpp"

#include <clearwood/model.hpp>

namespace clearwood {

/// Accumulates the minimum and the maximum of values, and ignores missing ones.
class ValueRange {
public:
    void add(double value) {
        const DoublePair pair{value, -value};
        minima_ = pair < minima_ ? pair : minima_;
    }
    [[nodiscard]] double get_min_value() const { return minima_[0]; }
    [[nodiscard]] double get_max_value() const { return -minima_[1]; }

private:
    /// The minimum and the negated maximum, so that one vector minimum updates both.
    DoublePair minima_{infinity, infinity};
};

}  // namespace clearwood
