#pragma once

#include "core/format.hpp"

namespace clearwood {

/// Returns how to get the Python package's command with the optional dependencies `extras`. The package is not on PyPI,
/// so pip needs its source directory.
[[nodiscard]] inline std::string format_install_advice(std::string_view extras) {
    return format_text(
        "use the Python package's command; to install it, run this in Clearwood's source directory: "
        "pip install \".[{}]\"",
        extras);
}

}  // namespace clearwood
