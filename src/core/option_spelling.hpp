#pragma once

// Messages name an option as the caller's interface spells it.

#include <string>
#include <string_view>

namespace clearwood {

/// While an instance exists, options are spelled as command-line flags in the whole process.
class FlagSpellingScope {
public:
    FlagSpellingScope();
    ~FlagSpellingScope();
    FlagSpellingScope(const FlagSpellingScope&) = delete;
    FlagSpellingScope& operator=(const FlagSpellingScope&) = delete;
};

/// The flag of the option `name`, without its leading dashes: `max-depth` for `max_depth`, `threads` for `n_jobs`.
[[nodiscard]] std::string get_flag_name(std::string_view name);

/// `--max-depth` in the command; `max_depth` in Python and C++. `name` may be a member of any options struct.
[[nodiscard]] std::string format_option(std::string_view name);

/// `--prune none` in the command; `prune="none"` in Python and C++. A number is not quoted.
[[nodiscard]] std::string format_option(std::string_view name, std::string_view value);

/// `--no-header` in the command; `header=False` in Python and C++.
[[nodiscard]] std::string format_switch(std::string_view name, bool value);

}  // namespace clearwood
