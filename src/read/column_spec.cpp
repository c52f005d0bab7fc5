#include "read/column_spec.hpp"

#include "core/errors.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "data/missing_codes.hpp"
#include "read/csv_tokenizer.hpp"

#include <algorithm>
#include <set>

namespace clearwood::reading {
namespace {

/// Parses `list` as one CSV row, so a level that contains a comma must be quoted.
std::vector<std::string> parse_ordinal_levels(std::string_view list) {
    const std::string line = std::string(list) + '\n';
    const TokenizedBlock block = tokenize_csv(line, ',');
    std::vector<std::string> levels;
    if (!block.error) {
        for (const std::string_view cell : block.get_cells(block.rows[0])) {
            levels.push_back(normalize_nfc(trim_whitespace(cell)));
        }
    }
    const std::set<std::string> distinct_levels(levels.begin(), levels.end());
    if (distinct_levels.size() < std::max<std::size_t>(levels.size(), 2) || distinct_levels.contains("")) {
        throw_usage_error("{}: invalid levels {}; expected two or more distinct, non-empty levels, as in size=S,M,L",
                          format_option("ordinal"), quote_string(list));
    }
    return levels;
}

class ColumnSpecBuilder {
public:
    ColumnSpecBuilder(const FileHeader& header, const ReadOptions& options, const std::string& source_name)
        : options_(options),
          source_name_(source_name),
          name_index_(make_column_names(header, source_name)),
          is_selected_(header.names.size()) {
        for (std::size_t column_index = 0; column_index < header.names.size(); ++column_index) {
            ColumnSpec& spec = specs_.emplace_back(
                ColumnSpec{.column_index = column_index, .name = name_index_.names()[column_index]});
            spec.is_unnamed = header.names[column_index].empty();
            spec.decimal_mark = options.decimal;
            spec.date_format = options.date_format;
            spec.null_values.insert(options.na);
            if (!header.declared_fields.empty()) {
                const Field& declared_field = header.declared_fields[column_index];
                spec.kind = declared_field.kind;
                spec.levels = declared_field.levels;
                spec.decimal_mark = '.';
                spec.date_format = declared_field.notation.date_format.empty() ? options.date_format
                                                                               : declared_field.notation.date_format;
            }
        }
    }

    std::vector<ColumnSpec> build(Notes& notes) {
        for (const auto& [name, codes] : options_.na_values) {
            specs_[get_column_index(name, "na_values")].null_values.insert(codes);
        }
        if (options_.known.empty()) {
            select_all_columns(notes);
        } else {
            select_model_columns();
        }
        std::erase_if(specs_, [&](const ColumnSpec& spec) { return !is_selected_[spec.column_index]; });
        reject_duplicate_names();
        return std::move(specs_);
    }

private:
    [[nodiscard]] std::size_t get_column_index(std::string_view name, std::string_view option) const {
        const auto column_index = name_index_.find(name);
        if (!column_index) {
            throw_data_error("{}: {} has no column {}; {}", format_option(option), source_name_, quote_string(name),
                             format_suggestion(name, name_index_.names()));
        }
        return *column_index;
    }

    ColumnSpec& set_kind(std::string_view name, Kind kind) {
        ColumnSpec& spec = specs_[get_column_index(name, name_of(kind))];  // Each option is named after its kind.
        if (!overridden_columns_.insert(spec.column_index).second && spec.kind != kind) {
            throw_usage_error("column {} cannot be both {} and {}", quote_string(spec.name), name_of(*spec.kind),
                              name_of(kind));
        }
        spec.kind = kind;
        is_selected_[spec.column_index] = true;
        return spec;
    }

    /// Every duplicate of a listed name is selected, so that `reject_duplicate_names` reports it.
    void select_listed_columns() {
        std::set<std::size_t> listed_indices;
        for (const std::string& name : options_.columns) {
            listed_indices.insert(name_index_.at(name));
        }
        for (const ColumnSpec& spec : specs_) {
            is_selected_[spec.column_index] = listed_indices.contains(name_index_.at(spec.name));
        }
    }

    void declare_ordinal_columns() {
        for (const std::string_view declaration : options_.ordinal) {
            // Both names and levels may contain `=`, so split at the first one that follows a column name.
            std::size_t separator = declaration.find('=');
            while (separator != std::string_view::npos && !name_index_.find(declaration.substr(0, separator))) {
                separator = declaration.find('=', separator + 1);
            }
            separator = separator == std::string_view::npos ? declaration.find('=') : separator;
            if (separator == std::string_view::npos) {
                throw_usage_error("{}: {} has no levels; expected a column name and its levels, as in size=S,M,L",
                                  format_option("ordinal"), quote_string(declaration));
            }
            set_kind(declaration.substr(0, separator), Kind::ordinal).levels =
                parse_ordinal_levels(declaration.substr(separator + 1));
        }
    }

    void select_all_columns(Notes& notes) {
        is_selected_.assign(specs_.size(), true);
        const bool has_index_column = !specs_.empty() && specs_[0].is_unnamed;
        if (has_index_column) {
            is_selected_[0] = false;
        }
        for (const std::string& name : options_.numeric) {
            set_kind(name, Kind::numeric);
        }
        for (const std::string& name : options_.categorical) {
            set_kind(name, Kind::categorical);
        }
        declare_ordinal_columns();
        if (!options_.columns.empty()) {
            select_listed_columns();
        }
        for (const std::string& name : options_.ignore) {
            is_selected_[get_column_index(name, "ignore")] = false;
        }
        if (has_index_column && !is_selected_[0] && options_.columns.empty()) {
            notes.emplace_back(NoteCode::index_column_dropped, Severity::warning,
                               "Dropped the first column: it has no name, so it is assumed to be a row index.");
        }
        for (ColumnSpec& spec : specs_) {
            if (!is_selected_[spec.column_index] && options_.is_key_name != nullptr &&
                options_.is_key_name(spec.name) && name_index_.find(spec.name) == spec.column_index) {
                is_selected_[spec.column_index] = spec.is_excluded_key = true;
            }
        }
    }

    void select_model_columns() {
        declare_ordinal_columns();
        is_selected_.assign(specs_.size(), false);
        for (const std::string& name : options_.columns) {
            if (const auto column_index = name_index_.find(name);
                column_index && !std::ranges::contains(options_.ignore, name)) {
                is_selected_[*column_index] = true;
            }
        }
        const NameIndex model_name_index(list_field_names(options_.known));
        const std::set<std::string_view> ignored_names(options_.ignore.begin(), options_.ignore.end());
        for (ColumnSpec& spec : specs_) {
            // The match must be mutual, or the file's `a` would match both `a` and `A` in the model.
            const auto field_index = model_name_index.find(spec.name);
            if (field_index &&
                name_index_.find(model_name_index.names()[*field_index]) == name_index_.find(spec.name)) {
                spec.set_model_field(options_.known[*field_index]);
                is_selected_[spec.column_index] = !ignored_names.contains(spec.name);
            }
        }
    }

    void reject_duplicate_names() const {
        for (const ColumnSpec& spec : specs_) {
            if (const std::size_t first_index = *name_index_.find(name_index_.names()[spec.column_index]);
                first_index != spec.column_index) {
                throw_data_error("{}: columns {} and {} are both named {}; rename one of them", source_name_,
                                 first_index + 1, spec.column_index + 1, quote_string(spec.name));
            }
        }
    }

    const ReadOptions& options_;
    const std::string& source_name_;
    NameIndex name_index_;
    std::vector<ColumnSpec> specs_;
    std::vector<bool> is_selected_;
    std::set<std::size_t> overridden_columns_;
};

}  // namespace

void ColumnSpec::set_model_field(const Field& field) {
    name = field.name;
    model_field = field;
    if (kind != Kind::ordinal || !needs_level_order()) {
        kind = field.has_levels() ? Kind::categorical : field.kind;
        levels.clear();
    }
    null_values.insert(field.missing_codes.strings);
}

Column ColumnSpec::apply_null_values(const Column& column) const {
    return declare_missing_codes(model_field ? apply_missing_codes(column, model_field->missing_codes) : column,
                                 null_values.get_strings());
}

std::vector<std::string> make_column_names(const FileHeader& header, const std::string& source_name) {
    std::vector<std::string> names = header.names;
    for (std::size_t column_index = 0; column_index < names.size(); ++column_index) {
        if (!is_utf8(names[column_index])) {
            throw_data_error("{}: column name {} is not valid UTF-8; {}", source_name,
                             quote_string(names[column_index]), format_encoding_remedy());
        }
        names[column_index] =
            names[column_index].empty() ? format_text("column {}", column_index + 1) : names[column_index];
    }
    return names;
}

std::vector<ColumnSpec> make_column_specs(const FileHeader& header, const ReadOptions& options,
                                          const std::string& source_name, Notes& notes) {
    if (options.decimal && options.decimal != '.' && options.decimal != ',') {
        throw_usage_error("{} must be \".\" or \",\", got {}", format_option("decimal"),
                          quote_string({&*options.decimal, 1}));
    }
    if (!options.date_format.empty() && !options.date_format.contains('%')) {
        throw_usage_error("{} must be a strptime format such as %d/%m/%Y, got {}", format_option("date_format"),
                          quote_string(options.date_format));
    }
    return ColumnSpecBuilder(header, options, source_name).build(notes);
}

}  // namespace clearwood::reading
