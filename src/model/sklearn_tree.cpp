#include "model/sklearn_tree.hpp"

#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/text.hpp"
#include "model/leaf_prediction.hpp"

namespace clearwood {
namespace {

constexpr double max_float32 = std::numeric_limits<float>::max();
constexpr float float32_infinity = std::numeric_limits<float>::infinity();

/// Returns the largest double whose rounding to float32 is at most `threshold`.
double convert_float32_threshold(double threshold) {
    auto lower = static_cast<float>(threshold);
    lower = lower > threshold ? std::nextafter(lower, -float32_infinity) : lower;
    // The midpoint of two adjacent floats is exact as a double, and rounds to the even one.
    const double midpoint = (double{lower} + std::nextafter(lower, float32_infinity)) / 2;
    return static_cast<float>(midpoint) == lower ? midpoint : std::nextafter(midpoint, -infinity);
}

/// A short cut such as 4.8 also occurs as a value, which must still go left after it is rounded up to float32. A cut of
/// more than 7 digits is kept, because it can lie between two adjacent floats of the training data.
double convert_cut_to_float32(double cut) {
    return parse_double(format_text("{:.6e}", cut)) == cut ? std::max<double>(cut, static_cast<float>(cut)) : cut;
}

Output import_sklearn_classes(std::span<const double> fractions, double weight) {
    Output output{.weight = weight};
    for (const double fraction : fractions) {
        const double count = fraction * weight;
        output.counts.push_back(std::abs(count - std::round(count)) <= 1e-12 * count ? std::round(count) : count);
    }
    // scikit-learn has no tolerance for ties, so a lead that is within ours is widened.
    std::vector<double> probabilities(fractions.begin(), fractions.end());
    const auto maximum = std::ranges::max_element(probabilities);
    if (std::any_of(probabilities.begin(), maximum, [&](double other) { return other >= *maximum - tie_tolerance; })) {
        *maximum += 2 * tie_tolerance;
    }
    if (probabilities != compute_probabilities(output)) {
        output.probabilities = std::move(probabilities);
    }
    return output;
}

Split import_sklearn_split(const NodeArrays& arrays, std::size_t index) {
    const auto get_total_impurity = [&](std::size_t node) { return arrays.weight.at(node) * arrays.impurity[node]; };
    Split split;
    split.test.column = static_cast<std::int32_t>(arrays.feature[index]);
    split.test.missing = split.fallback = arrays.missing_child[index] == arrays.children_left[index] ? 0 : 1;
    if (arrays.threshold[index] < max_float32) {
        split.test.cuts = {convert_float32_threshold(arrays.threshold[index])};
    }
    split.gain = std::max(get_total_impurity(index) - get_total_impurity(arrays.children_left[index]) -
                              get_total_impurity(arrays.children_right[index]),
                          0.0);
    return split;
}

class SklearnExporter {
public:
    SklearnExporter(const Model& model, std::span<const std::size_t> class_order, bool is_entropy, bool ignores_missing)
        : model_(model),
          tree_(require_only_tree(model, "to_sklearn")),
          class_order_(class_order),
          ignores_missing_(ignores_missing),
          arrays_(make_node_arrays(tree_, model, class_order, is_entropy)) {}

    SklearnExport convert() && {
        for (std::size_t index = 0; index < tree_.nodes.size(); ++index) {
            if (tree_.nodes[index].is_leaf()) {
                convert_leaf(index);
            } else {
                convert_split(index, tree_.split_of(tree_.nodes[index]));
            }
        }
        return {std::move(arrays_), std::move(warning_)};
    }

private:
    [[noreturn]] static void reject_node(std::size_t index, const std::string& reason) {
        throw_usage_error("scikit-learn cannot express this tree: node {} {}", index, reason);
    }

    void convert_leaf(std::size_t index) {
        const Node& node = tree_.nodes[index];
        if (const Equation* equation = get_equation(tree_, node); equation != nullptr && !equation->terms.empty()) {
            reject_node(index, "predicts by a linear equation; train with " + format_option("leaf_model", "mean"));
        }
        if (class_order_.empty()) {
            return;
        }
        const auto label = static_cast<std::size_t>(get_predicted_label(node.output, model_));
        const std::span probabilities =
            std::span(arrays_.value).subspan(index * class_order_.size(), class_order_.size());
        const auto predicted = probabilities.begin() + (std::ranges::find(class_order_, label) - class_order_.begin());
        const auto maximum = std::ranges::max_element(probabilities);
        if (*predicted < *maximum - tie_tolerance) {
            reject_node(index, format_text("predicts {} because of {}, and not its most probable class",
                                           quote_string(model_.schema.target.levels[label]),
                                           format_option(model_.costs.empty() ? "threshold" : "costs")));
        }
        if (predicted != maximum) {  // scikit-learn would break the tie in favor of another class.
            *predicted = std::nextafter(*maximum, infinity);
        }
    }

    void convert_split(std::size_t index, const Split& split) {
        const Field& field = model_.schema.inputs[split.test.column];
        if (split.arity != 2) {
            reject_node(index, format_text("has {} branches, expected 2", split.arity));
        }
        if (field.levels == std::vector<std::string>{"false", "true"}) {
            convert_boolean_split(index, split);
        } else if (field.kind != Kind::numeric) {
            reject_node(index, format_text("splits on the {} column {}; train on numeric or boolean columns",
                                           name_of(field.kind), quote_string(field.name)));
        } else {
            convert_threshold(index, field);
        }
        if (split.band) {
            reject_node(index, "has a soft threshold; train without " + format_option("soft_thresholds"));
        }
        if (!ignores_missing_) {
            check_missing_values(index, split, field);
        } else if (arrays_.missing_child[index] == no_node) {
            const std::int64_t child = tree_.nodes[index].first_child;
            arrays_.missing_child[index] = arrays_.weight[child] >= arrays_.weight[child + 1] ? child : child + 1;
        }
    }

    void check_missing_values(std::size_t index, const Split& split, const Field& field) const {
        constexpr std::string_view remedy = "to convert it for rows without missing values, pass ignore_missing=True";
        if (split.test.missing == undecided && (!split.surrogates.empty() || split.fallback == undecided)) {
            reject_node(index,
                        format_text("routes a missing value {}; {}",
                                    split.surrogates.empty() ? "to both branches" : "by surrogate splits", remedy));
        }
        std::vector<double> codes = field.missing_codes.numbers;
        for (const auto& [low, high] : field.missing_codes.ranges) {
            codes.insert(codes.end(), {low, high});
        }
        for (const double code : codes) {
            if ((code <= arrays_.threshold[index]) != (arrays_.missing_child[index] == arrays_.children_left[index])) {
                reject_node(index, format_text("treats {} in column {} as missing; {}", format_shortest(code),
                                               quote_string(field.name), remedy));
            }
        }
    }

    /// scikit-learn reads false as 0 and true as 1.
    void convert_boolean_split(std::size_t index, const Split& split) {
        const auto get_branch = [&](double level) {
            return split.test.branch(level) == undecided ? split.fallback : split.test.branch(level);
        };
        arrays_.threshold[index] = get_branch(0) == get_branch(1) ? infinity : 0.5;
        if (get_branch(0) == 1) {
            std::swap(arrays_.children_left[index], arrays_.children_right[index]);
        }
    }

    void convert_threshold(std::size_t index, const Field& field) {
        const double cut = arrays_.threshold[index];
        if (cut == infinity) {
            return;
        }
        const bool underflows =
            cut != 0 && std::abs(cut) < std::numeric_limits<float>::min() && convert_float32_threshold(cut) != cut;
        if (underflows || !(std::abs(cut) < max_float32)) {
            reject_node(index,
                        format_text("has the threshold {} on column {}, outside the range of float32; rescale it",
                                    format_shortest(cut), quote_string(field.name)));
        }
        arrays_.threshold[index] = convert_cut_to_float32(cut);
        const double effective_cut = convert_float32_threshold(arrays_.threshold[index]);
        if (warning_.empty() && std::floor(effective_cut) != std::floor(cut) && std::abs(cut) >= 0x1p24) {
            warning_ =
                format_text("scikit-learn rounds to float32, so node {} splits column {} at {} instead of {}.", index,
                            quote_string(field.name), format_shortest(effective_cut), format_shortest(cut));
        }
        for (std::int64_t ancestor = arrays_.parent[index]; ancestor != no_node; ancestor = arrays_.parent[ancestor]) {
            const std::vector<double>& cuts = tree_.split_of(tree_.nodes[ancestor]).test.cuts;
            if (arrays_.feature[ancestor] == arrays_.feature[index] && !cuts.empty() && cuts.front() != cut &&
                convert_float32_threshold(arrays_.threshold[ancestor]) == effective_cut) {
                reject_node(index, format_text("and node {} have thresholds on column {} that are equal in float32; "
                                               "center the column, or convert it to float32 before training",
                                               ancestor, quote_string(field.name)));
            }
        }
    }

    const Model& model_;
    const Tree& tree_;
    std::span<const std::size_t> class_order_;
    bool ignores_missing_;
    NodeArrays arrays_;
    std::string warning_;
};

}  // namespace

Tree import_sklearn_tree(const NodeArrays& arrays, std::size_t class_count, bool impurity_is_variance) {
    Tree tree;
    std::vector<std::size_t> source_indices{0};  // In breadth-first order, so that siblings are adjacent.
    while (tree.nodes.size() < source_indices.size()) {
        const std::size_t index = source_indices[tree.nodes.size()];
        if (index >= arrays.weight.size() || tree.nodes.size() == arrays.weight.size()) {
            throw_data_error("children_left and children_right do not form a tree of {} nodes", arrays.weight.size());
        }
        Node& node = tree.nodes.emplace_back();
        if (class_count > 0) {
            node.output = import_sklearn_classes(std::span(arrays.value).subspan(index * class_count, class_count),
                                                 arrays.weight[index]);
        } else {
            node.output.weight = arrays.weight[index];
            node.output.mean = arrays.value[index];
            node.output.deviance =
                impurity_is_variance ? std::max(arrays.impurity[index], 0.0) * node.output.weight : 0;
        }
        if (arrays.children_left[index] != no_node) {
            node.split = static_cast<std::int32_t>(tree.splits.size());
            node.first_child = static_cast<std::int32_t>(source_indices.size());
            tree.splits.push_back(import_sklearn_split(arrays, index));
            source_indices.push_back(arrays.children_left[index]);
            source_indices.push_back(arrays.children_right[index]);
        }
    }
    return tree;
}

SklearnExport export_sklearn_tree(const Model& model, std::span<const std::size_t> class_order, bool is_entropy,
                                  bool ignores_missing) {
    return SklearnExporter(model, class_order, is_entropy, ignores_missing).convert();
}

}  // namespace clearwood
