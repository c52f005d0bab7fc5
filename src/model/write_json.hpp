#pragma once

// Serializers for the parts of the model file that other JSON output also contains.

#include "core/json_writer.hpp"

#include <clearwood/model.hpp>

#include <array>

namespace clearwood {

inline constexpr std::string_view model_format_name = "clearwood-model";
inline constexpr int model_format_version = 2;

/// The fields of the model file's `training_columns`.
inline constexpr auto training_column_fields = std::to_array<std::pair<std::string_view, std::string Schema::*>>(
    {{"weight", &Schema::weight_column}, {"group", &Schema::group_column}, {"time", &Schema::time_column}});

void write_json(JsonWriter& json, const Condition& condition, const Schema& schema);
void write_json(JsonWriter& json, const Equation& equation, const Schema& schema);

void write_pruning_step(JsonWriter& json, const PruningStep& step);

}  // namespace clearwood
