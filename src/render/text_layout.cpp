#include "render/text_layout.hpp"

#include "core/format.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace clearwood {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

/// Returns the bytes of the first UTF-8 code point of `text`.
std::string_view get_first_character(std::string_view text) {
    std::size_t size = 1;
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) {
        ++size;
    }
    return text.substr(0, size);
}

double estimate_character_width(std::string_view character) {
    character = character == no_break_space ? " " : character;
    if (character.size() > 1) {
        const std::size_t cell_count = compute_display_width(character);
        return cell_count == 0 ? 0 : character.size() == 4 ? 1.3 : cell_count == 2 || character == "…" ? 1.02 : 0.66;
    }
    const char byte = character[0];
    const auto is_any_of = [byte](std::string_view candidates) { return candidates.contains(byte); };
    return is_any_of("ijl'|")                                ? 0.24
           : is_any_of(" .,:;!ftI/\\[]")                     ? 0.29
           : is_any_of("r()-{}*\"")                          ? 0.35
           : is_any_of("mMW%@")                              ? 0.9
           : is_any_of("w&") || (byte >= 'A' && byte <= 'Z') ? 0.73
                                                             : 0.57;
}

/// Returns the number of bytes of `text` that fit in `width` ems. A final `*` stays with the preceding word,
/// and an operator with the following one.
std::size_t compute_line_length(std::string_view text, double width, bool break_at_word) {
    std::size_t end = 0;
    std::size_t last_break = 0;
    for (double line_width = 0; end < text.size();) {
        const std::string_view character = get_first_character(text.substr(end));
        const double advance = estimate_character_width(character);
        const bool is_wide = advance >= 1 && character != "…";
        const bool follows_operator =
            std::ranges::any_of(std::array{" ≤", " <", " ≥", " >", " =", " in", " ≠"},
                                [&](const char* suffix) { return text.substr(0, end).ends_with(suffix); });
        last_break = (character == " " && text.substr(end) != " *" && !follows_operator) || is_wide ? end : last_break;
        line_width += advance;
        if (line_width > width && end > 0) {
            return break_at_word && last_break > 0 ? last_break : end;
        }
        end += character.size();
    }
    return end;
}

}  // namespace

double estimate_text_width(std::string_view text) {
    double width = 0;
    for (; !text.empty(); text.remove_prefix(get_first_character(text).size())) {
        width += estimate_character_width(get_first_character(text));
    }
    return width;
}

std::vector<std::string> wrap_text(std::string_view text, double width, std::size_t max_lines) {
    std::vector<std::string> lines;
    while (!text.empty()) {
        const std::size_t length = compute_line_length(text, width, true);
        if (length < text.size() && lines.size() + 1 == max_lines) {
            lines.push_back(std::string(text.substr(0, compute_line_length(text, width - 1, false))) + "…");
            break;
        }
        lines.emplace_back(text.substr(0, length));
        text = trim_whitespace(text.substr(length));
    }
    return lines;
}

std::string make_non_breaking(std::string_view text) {
    std::string replaced;
    for (const char byte : text) {
        replaced += byte == ' ' ? no_break_space : std::string_view(&byte, 1);
    }
    return replaced;
}

std::string escape_xml(std::string_view text) {
    std::string escaped;
    for (; !text.empty(); text.remove_prefix(get_first_character(text).size())) {
        const std::string_view character = get_first_character(text);
        escaped += character == "&"                                 ? "&amp;"
                   : character == "<"                               ? "&lt;"
                   : character == ">"                               ? "&gt;"
                   : character == "\""                              ? "&quot;"
                   : character == "\uFFFE" || character == "\uFFFF" ? "\uFFFD"  // XML forbids these two code points.
                                                                    : character;
    }
    return escaped;
}

std::string format_svg_text(double x, double y, std::string_view text, Font font, std::string_view attributes) {
    return format_text(
        R"(<text x="{:g}" y="{:g}" font-size="{:g}"{} textLength="{:.1f}" lengthAdjust="spacingAndGlyphs"{}>{}</text>)",
        x, y, font.size, font.is_bold ? R"( font-weight="bold")" : "", estimate_text_width(text) * font.get_em_width(),
        attributes, escape_xml(text));
}

}  // namespace clearwood
