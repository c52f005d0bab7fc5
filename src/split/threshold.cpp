#include "split/threshold.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

namespace clearwood {
namespace {

/// Returns 10^exponent, for an exponent of at most 326 in magnitude.
double get_power_of_ten(int exponent) {
    constexpr int max_exponent = 326;
    static const std::vector powers(std::from_range,
                                    std::views::iota(-max_exponent, max_exponent + 1) |
                                        std::views::transform([](int n) { return std::pow(10.0, n); }));
    return powers[max_exponent + exponent];
}

/// Returns the exponent of the smallest power of ten that exceeds `value`, which is positive and finite.
int find_exponent_above(double value) {
    const int exponent = static_cast<int>(std::floor(std::ilogb(value) * (std::numbers::ln2 / std::numbers::ln10))) + 1;
    return get_power_of_ten(exponent) > value ? exponent : exponent + 1;
}

/// Rounds `value` to the nearest multiple of 10^exponent. The result equals the double parsed from that decimal.
double round_to_power_of_ten(double value, int exponent) {
    const double multiple = std::round(value / get_power_of_ten(exponent));
    // Both operands are exactly representable, so the result is rounded only once.
    if (std::abs(multiple) < 0x1p53 && std::abs(exponent) <= 22) {
        const double power = get_power_of_ten(std::abs(exponent));
        return (exponent < 0 ? multiple / power : multiple * power) + 0.0;
    }
    if (!(std::abs(multiple) < 1e18)) {
        return value;
    }
    std::array<char, 32> buffer{};
    char* end = std::to_chars(buffer.data(), buffer.data() + 20, static_cast<long long>(multiple)).ptr;
    *end++ = 'e';
    end = std::to_chars(end, buffer.data() + buffer.size(), exponent).ptr;
    std::from_chars(buffer.data(), end, value);
    return value;
}

}  // namespace

double choose_threshold(Kind kind, double low, double high) {
    constexpr double max_finite = std::numeric_limits<double>::max();
    if (std::isinf(high)) {
        return std::isinf(low) ? 0 : low;
    }
    if (std::isinf(low)) {
        return std::max(std::floor(high - 1 - std::abs(high)), -max_finite);
    }
    const double midpoint = std::midpoint(low, high);
    if (kind == Kind::ordinal) {
        return std::floor(midpoint);
    }
    const double max_offset = high / 4 - low / 4;
    const auto is_acceptable = [&](double cut) {
        return low <= cut && cut < high && std::abs(cut - midpoint) <= max_offset;
    };
    if (kind == Kind::date) {
        for (const double unit_seconds : {86400.0, 3600.0, 60.0, 1.0}) {
            const double cut = std::floor(midpoint / unit_seconds) * unit_seconds;
            if (is_acceptable(cut) ||
                (low <= cut && cut < high && std::fmod(low, unit_seconds) == 0 && std::fmod(high, unit_seconds) == 0)) {
                return cut;
            }
        }
    }
    if (max_offset > 0) {
        // The middle half of the gap contains at most one multiple of the smallest power of ten that exceeds its
        // width, and at least one multiple of the next lower power.
        const int coarse_exponent = find_exponent_above(2 * max_offset);
        for (const int exponent : {coarse_exponent, coarse_exponent - 1}) {
            if (const double cut = round_to_power_of_ten(midpoint, exponent); is_acceptable(cut)) {
                return cut;
            }
        }
    }
    return midpoint < high ? midpoint : low;
}

}  // namespace clearwood
