#include "core/option_spelling.hpp"

#include "core/format.hpp"
#include "core/number_format.hpp"

#include <clearwood/option_table.hpp>

#include <algorithm>
#include <atomic>

namespace clearwood {
namespace {

/// Process-wide, because worker threads also write messages.
std::atomic<int> flag_spelling_scope_count = 0;

}  // namespace

FlagSpellingScope::FlagSpellingScope() {
    ++flag_spelling_scope_count;
}

FlagSpellingScope::~FlagSpellingScope() {
    --flag_spelling_scope_count;
}

std::string get_flag_name(std::string_view name) {
    const auto option = std::ranges::find(option_table(), name, &OptionInfo::name);
    std::string flag(option == option_table().end() || option->alias.empty() ? name : option->alias);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

std::string format_option(std::string_view name) {
    return flag_spelling_scope_count > 0 ? "--" + get_flag_name(name) : std::string(name);
}

std::string format_option(std::string_view name, std::string_view value) {
    if (flag_spelling_scope_count > 0) {
        return format_text("--{} {}", get_flag_name(name), value);
    }
    return parse_double(value) ? format_text("{}={}", name, value) : format_text("{}=\"{}\"", name, value);
}

std::string format_switch(std::string_view name, bool value) {
    return flag_spelling_scope_count > 0 ? format_text("--{}{}", value ? "" : "no-", get_flag_name(name))
                                         : format_text("{}={}", name, value ? "True" : "False");
}

}  // namespace clearwood
