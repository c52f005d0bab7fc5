#include "read/arrow_values.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"

#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace clearwood::reading {
namespace {

/// Loads with `memcpy`, because Arrow recommends aligned buffers but does not require them.
template <class T>
T load_unaligned(const ArraySlice& slice, std::size_t row, std::size_t buffer_index = 1) {
    T value;
    std::memcpy(&value, slice.get_buffer<char>(buffer_index) + (slice.begin + row) * sizeof(T), sizeof(T));
    return value;
}

template <class Convert>
void append_converted(const ArraySlice& slice, std::vector<double>& values, const Convert& convert) {
    values.resize(values.size() + slice.size);
    double* const output = values.data() + values.size() - slice.size;
    for (std::size_t row = 0; row < slice.size; ++row) {
        output[row] = convert(row);
    }
    for (std::size_t row = 0; slice.has_nulls() && row < slice.size; ++row) {
        output[row] = slice.get_bit(0, row) ? output[row] : blank;
    }
}

/// Calls `visitor` with a zero of the C++ type of a primitive `format`. Returns false for any other format.
template <class Visitor>
bool visit_primitive_type(char format, const Visitor& visitor) {
    // clang-format off
    switch (format) {
        case 'c': visitor(std::int8_t{}); return true;
        case 'C': visitor(std::uint8_t{}); return true;
        case 's': visitor(std::int16_t{}); return true;
        case 'S': visitor(std::uint16_t{}); return true;
        case 'i': visitor(std::int32_t{}); return true;
        case 'I': visitor(std::uint32_t{}); return true;
        case 'l': visitor(std::int64_t{}); return true;
        case 'L': visitor(std::uint64_t{}); return true;
        case 'f': visitor(float{}); return true;
        case 'g': visitor(double{}); return true;
        default: return false;
    }
    // clang-format on
}

double decode_float16(std::uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double magnitude = exponent == 31  ? (fraction == 0 ? HUGE_VAL : blank)
                             : exponent == 0 ? std::ldexp(fraction, -24)
                                             : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -magnitude : magnitude;
}

/// Parses `d:precision,scale` or `d:precision,scale,bits`. The bit width defaults to 128.
std::pair<long, long> parse_decimal_scale_and_bits(std::string_view format) {
    const std::string parameters(format.substr(format.find(',') + 1));
    char* parse_end = nullptr;
    const long scale = std::strtol(parameters.c_str(), &parse_end, 10);
    return {scale, *parse_end == ',' ? std::strtol(parse_end + 1, nullptr, 10) : 128};
}

__extension__ using Int128 = __int128;

Int128 load_unscaled_decimal(const ArraySlice& slice, std::size_t row, long bit_width) {
    return bit_width == 32   ? load_unaligned<std::int32_t>(slice, row)
           : bit_width == 64 ? load_unaligned<std::int64_t>(slice, row)
                             : load_unaligned<Int128>(slice, row);
}

void append_decimals(std::string_view format, const ArraySlice& slice, std::vector<double>& values) {
    const long scale = parse_decimal_scale_and_bits(format).first;
    const long bit_width = parse_decimal_scale_and_bits(format).second;
    const double divisor = std::pow(10.0, scale);
    append_converted(slice, values, [&](std::size_t row) {
        const Int128 unscaled_value = load_unscaled_decimal(slice, row, bit_width);
        // The quotient is correctly rounded only if both operands are exactly representable.
        const bool is_exact =
            unscaled_value < Int128{1} << 53 && unscaled_value > -(Int128{1} << 53) && scale >= 0 && scale <= 22;
        return is_exact ? static_cast<double>(unscaled_value) / divisor
                        : parse_double(format_text("{}e{}", unscaled_value, -scale)).value_or(blank);
    });
}

/// `format` starts with `td` (date), `ts` (timestamp), `tt` (time of day) or `tD` (duration), followed by the unit.
void append_times(std::string_view format, const ArraySlice& slice, std::vector<double>& values) {
    const char unit = format[2];
    const std::int64_t ticks_per_second = unit == 'm'   ? 1'000
                                          : unit == 'u' ? 1'000'000
                                          : unit == 'n' ? 1'000'000'000
                                                        : 1;
    const bool is_32_bit = format == "tdD" || format == "tts" || format == "ttm";
    append_converted(slice, values, [&](std::size_t row) {
        const std::int64_t ticks =
            is_32_bit ? load_unaligned<std::int32_t>(slice, row) : load_unaligned<std::int64_t>(slice, row);
        const std::int64_t seconds = unit == 'D' ? ticks * 86'400 : ticks / ticks_per_second;
        return static_cast<double>(seconds) +
               static_cast<double>(ticks % ticks_per_second) / static_cast<double>(ticks_per_second);
    });
}

template <class Offset>
std::string_view get_string(const ArraySlice& slice, std::size_t row) {
    const auto begin = load_unaligned<Offset>(slice, row);
    return {slice.get_buffer<char>(2) + begin,
            static_cast<std::size_t>(load_unaligned<Offset>(slice, row + 1) - begin)};
}

/// An Arrow string view holds the length, then either the inline string (up to 12 bytes) or a prefix, a buffer index
/// and an offset.
std::string_view get_string_view(const ArraySlice& slice, std::size_t row) {
    using View = std::array<std::int32_t, 4>;
    const View view = load_unaligned<View>(slice, row);
    const char* const text = view[0] <= 12 ? slice.get_buffer<char>(1) + (slice.begin + row) * sizeof(View) + 4
                                           : slice.get_buffer<char>(2 + view[2]) + view[3];
    return {text, static_cast<std::size_t>(view[0])};
}

std::string format_uuid(const ArraySlice& slice, std::size_t row) {
    constexpr std::string_view hex_digits = "0123456789abcdef";
    std::string text;
    for (const std::uint8_t byte : load_unaligned<std::array<std::uint8_t, 16>>(slice, row)) {
        text += text.size() == 8 || text.size() == 13 || text.size() == 18 || text.size() == 23 ? "-" : "";
        text += {hex_digits[byte / 16], hex_digits[byte % 16]};
    }
    return text;
}

}  // namespace

std::optional<Kind> get_arrow_format_kind(std::string_view format) {
    if (format == "u" || format == "U" || format == "vu" || format == "b" || format == "w:16") {
        return Kind::categorical;
    }
    if (format.starts_with("td") || format.starts_with("ts")) {
        return Kind::date;
    }
    const bool is_numeric = format == "n" || format == "e" || format.starts_with("tt") || format.starts_with("tD") ||
                            (format.starts_with("d:") && parse_decimal_scale_and_bits(format).second <= 128) ||
                            (format.size() == 1 && visit_primitive_type(format[0], [](auto) {}));
    return is_numeric ? std::optional(Kind::numeric) : std::nullopt;
}

bool is_wide_integer_format(std::string_view format) {
    return format == "l" || format == "L" ||
           (format.starts_with("d:") && parse_decimal_scale_and_bits(format).first == 0);
}

void append_numeric_values(std::string_view format, const ArraySlice& slice, std::vector<double>& values) {
    if (format == "n") {
        values.resize(values.size() + slice.size, blank);
    } else if (format == "b") {
        append_converted(slice, values, [&](std::size_t row) { return slice.get_bit(1, row) ? 1.0 : 0.0; });
    } else if (format == "e") {
        append_converted(slice, values,
                         [&](std::size_t row) { return decode_float16(load_unaligned<std::uint16_t>(slice, row)); });
    } else if (format[0] == 'd') {
        append_decimals(format, slice, values);
    } else if (format[0] == 't') {
        append_times(format, slice, values);
    } else {
        visit_primitive_type(format[0], [&]<class T>(T) {
            append_converted(slice, values,
                             [&](std::size_t row) { return static_cast<double>(load_unaligned<T>(slice, row)); });
        });
    }
}

void append_string_codes(std::string_view format, const ArraySlice& slice, std::size_t first_row,
                         StringDictionary& dictionary, std::vector<std::int32_t>& codes) {
    const auto append_codes = [&](const auto& get_value) {
        for (std::size_t row = 0; row < slice.size; ++row) {
            codes.push_back(format == "n" || slice.is_null(row)
                                ? dictionary.get_or_insert("", first_row + row)
                                : dictionary.get_or_insert(get_value(row), first_row + row));
        }
    };
    if (format == "u") {
        append_codes([&](std::size_t row) { return get_string<std::int32_t>(slice, row); });
    } else if (format == "U") {
        append_codes([&](std::size_t row) { return get_string<std::int64_t>(slice, row); });
    } else if (format == "vu") {
        append_codes([&](std::size_t row) { return get_string_view(slice, row); });
    } else if (format == "b") {
        append_codes([&](std::size_t row) { return std::string_view(slice.get_bit(1, row) ? "true" : "false"); });
    } else if (format == "w:16") {
        append_codes([&](std::size_t row) { return format_uuid(slice, row); });
    } else if (format == "l") {  // Conversion to double would merge distinct 64-bit identifiers.
        append_codes([&](std::size_t row) { return std::to_string(load_unaligned<std::int64_t>(slice, row)); });
    } else if (format == "L") {
        append_codes([&](std::size_t row) { return std::to_string(load_unaligned<std::uint64_t>(slice, row)); });
    } else if (is_wide_integer_format(format)) {
        const long bit_width = parse_decimal_scale_and_bits(format).second;
        append_codes([&](std::size_t row) { return format_text("{}", load_unscaled_decimal(slice, row, bit_width)); });
    } else {
        std::vector<double> values;
        append_numeric_values(format, slice, values);
        const auto formatter = get_arrow_format_kind(format) == Kind::date ? &format_date : &format_shortest;
        append_codes([&](std::size_t row) { return std::isnan(values[row]) ? std::string() : formatter(values[row]); });
    }
}

}  // namespace clearwood::reading
