#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clearwood {

/// Streams XML into a string, one element per line.
class XmlWriter {
public:
    struct Attribute {
        std::string_view name;
        std::string_view value;
        bool is_present = true;
    };
    using Attributes = std::initializer_list<Attribute>;

    /// `name` must stay valid until the element is closed.
    XmlWriter& open_element(std::string_view name, Attributes attributes = {});
    XmlWriter& close_element(int count = 1);
    /// Writes a complete element without children. `text` may be empty.
    XmlWriter& write_element(std::string_view name, Attributes attributes = {}, std::string_view text = {});

    [[nodiscard]] std::string finish() { return std::move(output_); }

private:
    void write_start_tag(std::string_view name, Attributes attributes);
    void write_indent();
    void write_escaped(std::string_view text);

    std::string output_ = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    std::vector<std::string_view> open_elements_;
};

}  // namespace clearwood
