#include "learn/class_weights.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

namespace clearwood {
namespace {

std::string remove_digits(std::string name) {
    std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
    return name;
}

/// Returns true if the unknown `name` is likely to be meant for one of `omitted_classes`: it is a misspelling, or a
/// number where they are text, or the reverse. Names that differ only in digits, such as `grade 3`, are distinct.
bool is_mistaken_class_name(const std::string& name, const std::vector<std::string>& omitted_classes) {
    const auto has_other_type = [&](const std::string& class_name) {
        return parse_double(class_name).has_value() != parse_double(name).has_value();
    };
    if (!omitted_classes.empty() && std::ranges::all_of(omitted_classes, has_other_type)) {
        return true;
    }
    const std::string* similar_class = find_similar_name(name, omitted_classes);
    return similar_class != nullptr && !parse_double(name) && remove_digits(*similar_class) != remove_digits(name);
}

/// Validates the `names` of one option, or of one side of the pairs in `costs`.
void validate_name_list(const std::vector<std::string>& classes, const std::set<std::string>& names,
                        std::string_view option_name, Notes& notes) {
    if (names.empty()) {
        return;
    }
    const NameIndex class_names(classes);
    std::vector<std::string> omitted_classes = classes;
    std::vector<std::string> unknown_names;
    for (const std::string& name : names) {
        if (const std::optional<std::size_t> index = find_class_index(class_names, name)) {
            std::erase(omitted_classes, classes[*index]);
        } else {
            unknown_names.push_back(name);
        }
    }
    for (const std::string& name : unknown_names) {
        const std::string problem =
            format_text("there is no class {}; {}", quote_string(name), format_suggestion(name, classes));
        if (is_mistaken_class_name(name, omitted_classes)) {
            throw_data_error("{}", problem);
        }
        Note note(NoteCode::unseen_class, omitted_classes.empty() ? Severity::info : Severity::warning,
                  format_text("Ignored an entry of {}: {}", format_option(option_name), problem));
        if (!std::ranges::contains(notes, note)) {
            notes.push_back(std::move(note));
        }
    }
}

}  // namespace

std::optional<std::size_t> find_class_index(const NameIndex& class_names, const std::string& name) {
    if (const std::optional<std::size_t> index = class_names.find(name)) {
        return index;
    }
    if (const std::optional<double> number = parse_double(name)) {
        return class_names.find(format_shortest(*number)).or_else([&] {
            return *number == 0 || *number == 1 ? class_names.find(*number == 1 ? "true" : "false") : std::nullopt;
        });
    }
    const std::string folded_name = fold_case(name);
    return folded_name == "true" || folded_name == "false" ? class_names.find(folded_name == "true" ? "1" : "0")
                                                           : std::nullopt;
}

const std::string& match_class_name(const std::vector<std::string>& classes, const std::string& name,
                                    std::string_view option_name) {
    const std::optional<std::size_t> label = find_class_index(NameIndex(classes), name);
    if (!label) {
        throw_data_error("{}: there is no class {}; {}", format_option(option_name), quote_string(name),
                         format_suggestion(name, classes));
    }
    return classes[*label];
}

void validate_class_names(const std::vector<std::string>& classes, const Options& options, Notes& notes) {
    const auto class_pairs = std::views::keys(options.costs);
    validate_name_list(classes, {std::from_range, std::views::keys(options.class_weight)}, "class_weight", notes);
    validate_name_list(classes, {std::from_range, std::views::keys(class_pairs)}, "costs", notes);
    validate_name_list(classes, {std::from_range, std::views::values(class_pairs)}, "costs", notes);
}

std::vector<double> sum_class_weights(const Dataset& dataset, const Communicator& communicator) {
    std::vector<double> totals(dataset.schema.classes());
    for (const Sample& sample : dataset.samples) {
        totals[sample.label] += sample.weight;
    }
    return communicator.all_reduce(Communicator::ReduceOp::sum, std::move(totals));
}

std::vector<double> compute_class_weights(const Dataset& dataset, const Options& options,
                                          const Communicator& communicator) {
    if (!options.balanced && options.class_weight.empty()) {
        return {};
    }
    std::vector<double> weights(dataset.schema.classes(), 1);
    if (options.balanced) {
        const std::vector<double> counts = sum_class_weights(dataset, communicator);
        const auto present_class_count = static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0));
        const double mean_class_weight = std::accumulate(counts.begin(), counts.end(), 0.0) / present_class_count;
        std::ranges::transform(counts, weights.begin(),
                               [&](double count) { return count > 0 ? mean_class_weight / count : 1; });
    }
    const NameIndex class_names(dataset.schema.target.levels);
    for (const auto& [name, weight] : options.class_weight) {
        if (const std::optional<std::size_t> label = find_class_index(class_names, name)) {
            weights[*label] = weight;
        }
    }
    return weights;
}

std::vector<double> make_cost_matrix(const Schema& schema, const Options& options) {
    if (options.costs.empty()) {
        return {};
    }
    const std::size_t class_count = schema.classes();
    std::vector<double> costs(class_count * class_count, 1);
    for (std::size_t label = 0; label < class_count; ++label) {
        costs[label * class_count + label] = 0;
    }
    const NameIndex class_names(schema.target.levels);
    for (const auto& [names, cost] : options.costs) {
        const std::optional<std::size_t> true_label = find_class_index(class_names, names.first);
        const std::optional<std::size_t> predicted_label = find_class_index(class_names, names.second);
        if (true_label && predicted_label) {
            costs[*true_label * class_count + *predicted_label] = cost;
        }
    }
    return costs;
}

}  // namespace clearwood
