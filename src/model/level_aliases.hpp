#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace clearwood {

/// Maps the spellings that other programs give to `levels` to their indices. If the levels are booleans, such as `yes`
/// and `no`, the spellings are `1`, `t`, `T`, `0`, `f` and `F`. If the levels of digits have one width, such as `02139`
/// and `10001`, they are the numbers without leading zeros. Prediction and the SQL and Python exports accept them.
[[nodiscard]] std::map<std::string, std::int32_t> find_level_aliases(std::span<const std::string> levels);

}  // namespace clearwood
