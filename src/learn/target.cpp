#include "learn/target.hpp"

#include "core/errors.hpp"
#include "core/huge_pages.hpp"
#include "core/limits.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

#include <clearwood/option_table.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <ranges>
#include <set>

namespace clearwood {
namespace {

/// Above this magnitude, sums of squares overflow.
constexpr double max_abs_target = 1e100;
/// Class limit if there are fewer than two rows per class. Every node stores a count per class, so memory would be
/// quadratic in the row count.
constexpr std::size_t max_sparse_classes = 1000;
/// A numeric target with more consecutive integers is treated as a count.
constexpr std::size_t max_class_code_count = 10;

/// Returns the first three distinct target values, or fewer, in ascending order.
std::vector<double> find_first_distinct_values(const Column& target, const Samples& samples) {
    std::array distinct_values{blank, blank, blank};
    std::size_t distinct_count = 0;
    std::visit(
        [&](const auto& values) {
            for (auto sample = samples.begin(); sample != samples.end() && distinct_count < distinct_values.size();
                 ++sample) {
                // The comparisons are summed because `||` would be an unpredictable branch for a binary target.
                if (const double value = values[sample->row];
                    int{value == distinct_values[0]} + int{value == distinct_values[1]} == 0) {
                    distinct_values.at(distinct_count++) = value;
                }
            }
        },
        target.values());
    std::vector<double> sorted_values(distinct_values.begin(), distinct_values.begin() + distinct_count);
    std::ranges::sort(sorted_values);
    return sorted_values;
}

/// Returns true if the target values of all shards are up to `max_class_code_count` consecutive integers from 0 or 1.
bool has_class_codes(const Column& target, const Samples& samples, const Communicator& communicator) {
    std::vector<double> is_present(max_class_code_count + 2);  // Indexed by value; the last is for any other value.
    for (auto sample = samples.begin(); sample != samples.end() && is_present.back() == 0; ++sample) {
        const double value = target[sample->row];
        const bool is_code = value >= 0 && value <= max_class_code_count && value == std::floor(value);
        is_present[is_code ? static_cast<std::size_t>(value) : is_present.size() - 1] = 1;
    }
    is_present = communicator.all_reduce(Communicator::ReduceOp::max, std::move(is_present));
    const auto first_code = is_present.begin() + (is_present[0] == 0 ? 1 : 0);
    return std::is_sorted(first_code, is_present.end(), std::greater{}) && first_code[max_class_code_count] == 0;
}

[[noreturn]] void throw_too_many_classes(const Field& target) {
    throw_data_error(
        "target column {} has too many distinct values for classification: expected at most {}, or {} with fewer than "
        "2 rows per class; {}",
        quote_string(target.name), format_count(limits::max_classes), format_count(max_sparse_classes),
        target.has_levels() ? "merge classes, or choose another target"
                            : format_text("set {}, or discretize the column", format_option("task", "regression")));
}

/// Returns `function`, which maps a value to a label, with a cache that avoids the call for nearly every row.
auto add_label_cache(auto function) {
    std::array<std::pair<double, std::uint32_t>, 256> cache;
    cache.fill({blank, 0});
    return [function, cache](double value) mutable {
        auto& slot = cache[(std::bit_cast<std::uint64_t>(value) * 0x9E3779B97F4A7C15U) >> 56U];
        if (slot.first != value) {
            slot = {value, function(value)};
        }
        return slot.second;
    };
}

/// Sets each sample's label to the rank of its value among the distinct values of all shards. Returns the class names.
/// The class of a row of weight 0 is still a class of the model.
template <class T>
std::vector<std::string> encode_numeric_labels(const Field& target, const StridedView<T>& values, std::size_t row_count,
                                               Samples& samples, const Communicator& communicator) {
    std::set<double> distinct_values;
    std::mutex mutex;
    parallel_for_blocks(row_count, row_block_size, [&](std::size_t begin, std::size_t end) {
        auto insert_value = add_label_cache([&](double value) {
            const std::scoped_lock lock(mutex);
            if (distinct_values.insert(value + 0.0).second &&
                distinct_values.size() > limits::max_classes) {  // Adding 0 turns −0 into 0.
                throw_too_many_classes(target);
            }
            return 0U;
        });
        for (std::size_t row = begin; row < end; ++row) {
            if (!std::isnan(values[row])) {
                insert_value(values[row]);
            }
        }
    });
    std::vector<double> classes(std::from_range, distinct_values);
    classes = communicator.all_reduce(Communicator::ReduceOp::set_union, std::move(classes));
    std::vector<std::string> class_names;
    class_names.reserve(classes.size());
    for (const double value : classes) {
        class_names.push_back(std::is_same_v<T, float> ? format_shortest_single(static_cast<float>(value))
                                                       : format_shortest(value));
    }
    parallel_for_blocks(samples.size(), row_block_size, [&](std::size_t begin, std::size_t end) {
        auto get_label = add_label_cache([&](double value) {
            return static_cast<std::uint32_t>(std::ranges::lower_bound(classes, value) - classes.begin());
        });
        for (Sample& sample : std::span(samples).subspan(begin, end - begin)) {
            sample.label = get_label(values[sample.row]);
        }
    });
    return class_names;
}

}  // namespace

Samples select_labeled_rows(const Column& target, Notes& notes, const Communicator& communicator) {
    Samples samples(target.size());
    const auto fill_block = [&]<class T>(const StridedView<T>& values, std::span<Sample> block) {
        std::size_t missing_count = 0;
        for (auto row = static_cast<std::uint32_t>(block.data() - samples.data()); Sample& sample : block) {
            sample = {row, std::is_integral_v<T> ? static_cast<std::uint32_t>(values.stored(row)) : 0, 1};
            missing_count += std::isnan(values[row++]) ? 1 : 0;
        }
        return missing_count;
    };
    const auto missing_counts = parallel_map_blocks(std::span(samples), [&](std::span<Sample> block) {
        return std::visit([&](const auto& values) { return fill_block(values, block); }, target.values());
    });
    if (std::ranges::any_of(missing_counts, std::identity{})) {
        std::erase_if(samples, [&](const Sample& sample) { return std::isnan(target[sample.row]); });
    }
    const std::vector<double> global_counts = communicator.all_reduce(
        Communicator::ReduceOp::sum, {static_cast<double>(target.size()), static_cast<double>(samples.size())});
    if (global_counts[0] == 0) {
        throw_data_error("the table has no rows");
    }
    if (global_counts[1] == 0) {
        throw_data_error("target column {} is missing in every row", quote_string(target.field().name));
    }
    if (const double dropped_count = global_counts[0] - global_counts[1]; dropped_count > 0) {
        notes.emplace_back(
            NoteCode::missing_target_rows_dropped, Severity::warning,
            format_text("Dropped {} in which the target {} is missing.",
                        format_count_noun(dropped_count, "row", "rows"), quote_string(target.field().name)));
    }
    return samples;
}

Task choose_task(const Column& target, const Samples& samples, const Options& options, Notes& notes,
                 const Communicator& communicator) {
    const Field& field = target.field();
    const LearnerInfo& learner = info_of(options.learner);
    const std::optional<Task> requested_task = options.task ? options.task : learner.only;
    if (field.kind == Kind::date) {
        throw_data_error(
            "target column {} has type date; convert it to numbers (such as days), or read it as categorical",
            quote_string(field.name));
    }
    if (field.has_levels()) {
        if (requested_task == Task::regression) {
            throw_data_error("{} requires a numeric target, but column {} is categorical; choose another target, {}",
                             options.task ? "regression" : learner.title, quote_string(field.name),
                             options.task ? "use a classifier, or set " + format_option("task", "classification")
                                          : "or use a classifier such as " + format_option("learner", "cart"));
        }
        return Task::classification;
    }
    if (options.task || requested_task == Task::regression) {
        return *requested_task;
    }
    if (communicator.all_reduce(Communicator::ReduceOp::set_union, find_first_distinct_values(target, samples))
            .size() == 2) {
        return Task::classification;
    }
    if (!requested_task && has_class_codes(target, samples, communicator)) {
        notes.emplace_back(
            NoteCode::task_inferred, Severity::info,
            format_text("The task is classification, because the target {} has at most {} consecutive "
                        "integers. Set {} to override it.",
                        quote_string(field.name), max_class_code_count, format_option("task", "regression")));
        return Task::classification;
    }
    const auto has_integer_target = [&](const Sample& sample) {
        return target[sample.row] == std::floor(target[sample.row]);
    };
    if (requested_task &&
        communicator.all_reduce(Communicator::ReduceOp::sum,
                                {std::ranges::all_of(samples, has_integer_target) ? 0.0 : 1.0})[0] > 0) {
        throw_data_error(
            "{} supports only classification, but target column {} has non-integer values; use a regression learner "
            "such as cart or m5, or set {}",
            learner.title, quote_string(field.name), format_option("task", "classification"));
    }
    return requested_task.value_or(Task::regression);
}

Field encode_class_labels(const Column& target, Samples& samples, std::size_t total_row_count, Notes& notes,
                          const Communicator& communicator) {
    Field field = target.field();
    if (!field.has_levels()) {
        field.levels = std::visit(
            [&](const auto& values) {
                return encode_numeric_labels(field, values, target.size(), samples, communicator);
            },
            target.values());
        field.kind = Kind::categorical;
    }
    const std::size_t class_count = field.levels.size();
    const bool has_sparse_classes = total_row_count >= 20 && 2 * class_count > total_row_count;
    if (class_count > (has_sparse_classes ? max_sparse_classes : limits::max_classes)) {
        throw_too_many_classes(target.field());
    }
    if (has_sparse_classes) {
        notes.emplace_back(
            NoteCode::too_many_classes, Severity::info,
            format_text("The target {} has {} classes in {} rows: too few rows per class to generalize.",
                        quote_string(field.name), format_count(class_count), format_count(total_row_count)));
    }
    return field;
}

std::vector<double> get_regression_targets(const Column& target, const Samples& samples) {
    std::vector<double> targets;
    reserve_huge_pages(targets, target.size());  // Every node reads it in scattered order.
    targets.resize(target.size());
    std::visit(
        [&](const auto& values) {
            for (const Sample& sample : samples) {
                const double value = targets[sample.row] = values[sample.row];
                if (std::abs(value) > max_abs_target) {
                    throw_data_error("row {} of target column {} is {}, expected a finite value within ±{:g}",
                                     format_count(sample.row + 1.0), quote_string(target.field().name),
                                     format_shortest(value), max_abs_target);
                }
            }
        },
        target.values());
    return targets;
}

}  // namespace clearwood
