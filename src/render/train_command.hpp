#pragma once

#include <clearwood/model.hpp>

#include <string>

namespace clearwood {

/// Returns the `clearwood train` command, quoted for a POSIX shell, with the options and columns that `model`
/// saves. `DATA` stands for the training file.
[[nodiscard]] std::string format_train_command(const Model& model);

}  // namespace clearwood
