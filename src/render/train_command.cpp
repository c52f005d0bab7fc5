#include "render/train_command.hpp"

#include "core/csv_field.hpp"
#include "core/format.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"

#include <clearwood/option_table.hpp>

#include <ranges>

namespace clearwood {
namespace {

constexpr std::size_t max_command_line_width = 100;

/// Puts a backslash before each of `separators` in `text`.
std::string escape_flag_separators(std::string_view text, std::string_view separators) {
    std::string result;
    for (const char character : text) {
        result += separators.contains(character) ? "\\" : "";
        result += character;
    }
    return result;
}

std::string join_flag_items(const std::vector<std::string>& items, std::string_view separators = ",") {
    std::string text;
    for (const std::string& item : items) {
        append_with_separator(text, ",", escape_flag_separators(item, separators));
    }
    return text;
}

std::string quote_shell_word(std::string_view word) {
    constexpr std::string_view plain_characters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:=/";
    if (!word.empty() && word.find_first_not_of(plain_characters) == std::string_view::npos) {
        return std::string(word);
    }
    std::string quoted = "'";
    for (const char character : escape_control_characters(word)) {
        quoted += character == '\'' ? R"('\'')" : std::string_view(&character, 1);
    }
    return quoted + '\'';
}

/// Unlike `to_string`, which is for display, the result parses back to `value`.
std::string format_flag_value(const OptionValue& value) {
    std::vector<std::string> entries;
    const auto add_entries = [&](const auto& numbers_by_name) {
        for (const auto& [name, number] : numbers_by_name) {
            entries.push_back(name + '=' + format_shortest(number));
        }
    };
    if (const auto* weights = std::get_if<ClassWeights>(&value)) {
        add_entries(*weights);
    } else if (const auto* directions = std::get_if<MonotonicDirections>(&value)) {
        add_entries(*directions);
    } else if (const auto* costs = std::get_if<Costs>(&value)) {
        for (const auto& [classes, cost] : *costs) {
            entries.push_back(format_text("{}:{}={}", escape_flag_separators(classes.first, ":"),
                                          escape_flag_separators(classes.second, ":"), format_shortest(cost)));
        }
    } else if (const auto* names = std::get_if<ColumnNames>(&value)) {
        entries = *names;
    } else {
        return to_string(value);
    }
    return join_flag_items(entries);
}

class TrainCommandBuilder {
public:
    void add_flag(std::string_view name, std::string_view value) {
        add_argument(format_text("--{}{}{}", name, value.starts_with('-') ? '=' : ' ', quote_shell_word(value)));
    }

    void add_options(const Options& options) {
        for (const OptionInfo& option : option_table()) {
            if (!option.saved || (option.name != "learner" && is_default(options, option))) {
                continue;
            }
            const OptionValue value = get_option(options, option);
            if (const auto* is_enabled = std::get_if<bool>(&value)) {
                add_argument((*is_enabled ? "--" : "--no-") + get_flag_name(option.name));
            } else {
                add_flag(get_flag_name(option.name), format_flag_value(value));
            }
        }
    }

    void add_column_types(const Schema& schema) {
        std::vector<std::string> categorical_names;
        for (std::size_t index = 0; index <= schema.inputs.size(); ++index) {
            const Field& field = index < schema.inputs.size() ? schema.inputs[index] : schema.target;
            if (field.kind == Kind::ordinal && !field.levels.empty()) {
                std::string levels;
                for (const std::string& level : field.levels) {
                    append_with_separator(levels, ",", format_csv_field(level, true));
                }
                add_flag("ordinal", field.name + '=' + levels);
            } else if (field.has_levels() && &field != &schema.target) {
                categorical_names.push_back(field.name);
            }
            if (!field.missing_codes.strings.empty()) {
                add_flag("na-values", escape_flag_separators(field.name, ",=") + '=' +
                                          join_flag_items(field.missing_codes.strings, ",="));
            }
        }
        if (!categorical_names.empty()) {
            add_flag("categorical", join_flag_items(categorical_names));
        }
    }

    [[nodiscard]] const std::string& get_text() const { return text_; }

private:
    void add_argument(const std::string& argument) {
        const std::size_t line_width = text_.size() - (text_.rfind('\n') + 1);
        text_ += line_width + argument.size() < max_command_line_width ? " " : " \\\n    ";
        text_ += argument;
    }

    std::string text_ = "clearwood train DATA";
};

}  // namespace

std::string format_train_command(const Model& model) {
    const Schema& schema = model.schema;
    Options options = model.options;
    options.task = schema.classifies() ? Task::classification : Task::regression;
    // The file may have other columns. Listing a dropped identifier column would make it an input.
    options.features = {std::from_range, std::views::transform(schema.inputs, &Field::name)};
    TrainCommandBuilder builder;
    builder.add_flag("target", schema.target.name);
    for (const auto& [flag, name] : {std::pair{"weight", schema.weight_column}, std::pair{"group", schema.group_column},
                                     std::pair{"time-column", schema.time_column}}) {
        if (!name.empty()) {
            builder.add_flag(flag, name);
        }
    }
    builder.add_options(options);
    builder.add_column_types(schema);
    return builder.get_text();
}

}  // namespace clearwood
