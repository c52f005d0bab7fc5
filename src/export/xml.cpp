#include "export/xml.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace clearwood {

void XmlWriter::write_escaped(std::string_view text) {
    const auto is_forbidden = [](unsigned char c) { return c < 0x20 && c != '\t' && c != '\n' && c != '\r'; };
    if (std::ranges::any_of(text, is_forbidden) || text.contains("\uffff") || text.contains("\ufffe")) {
        throw_usage_error(
            "the name or level {} contains a control character, which XML does not allow; rename it and retrain, or "
            "export to another format",
            quote_string(text));
    }
    for (const char c : text) {
        if (!std::string_view("<>&\"\t\n\r").contains(c)) {
            output_ += c;
        } else {
            output_ += c == '<'   ? "&lt;"
                       : c == '>' ? "&gt;"
                       : c == '&' ? "&amp;"
                                  : format_text("&#{};", static_cast<int>(c));
        }
    }
}

void XmlWriter::write_indent() {
    output_.append(std::min<std::size_t>(open_elements_.size(), 40), ' ');
}

void XmlWriter::write_start_tag(std::string_view name, Attributes attributes) {
    write_indent();
    output_.append("<").append(name);
    for (const auto& [key, value, is_present] : attributes) {
        if (is_present) {
            output_.append(" ").append(key).append("=\"");
            write_escaped(value);
            output_ += '"';
        }
    }
}

XmlWriter& XmlWriter::open_element(std::string_view name, Attributes attributes) {
    write_start_tag(name, attributes);
    output_ += ">\n";
    open_elements_.push_back(name);
    return *this;
}

XmlWriter& XmlWriter::close_element(int count) {
    for (; count > 0; --count) {
        const std::string_view name = open_elements_.back();
        open_elements_.pop_back();
        write_indent();
        output_.append("</").append(name).append(">\n");
    }
    return *this;
}

XmlWriter& XmlWriter::write_element(std::string_view name, Attributes attributes, std::string_view text) {
    write_start_tag(name, attributes);
    if (text.empty()) {
        output_ += "/>\n";
        return *this;
    }
    output_ += '>';
    write_escaped(text);
    output_.append("</").append(name).append(">\n");
    return *this;
}

}  // namespace clearwood
