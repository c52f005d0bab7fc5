#pragma once

#include "learn/quantile_discretizer.hpp"
#include "learn/registry.hpp"
#include "local/local_backend.hpp"

#include <optional>

namespace clearwood {

/// A table prepared for editing or refitting one model. Routing rows needs no binning, so the members that only a split
/// search needs are built on first use, which is not thread-safe.
class EditContext {
public:
    /// Throws unless `model` is a single tree.
    EditContext(const Model& model, const Table& table, const Extras& extras, NoteSink note_sink);
    EditContext(const EditContext&) = delete;
    EditContext& operator=(const EditContext&) = delete;

    /// The model's schema, with the table's levels in the inputs that the model does not use.
    [[nodiscard]] const Schema& get_schema() const { return dataset_.schema; }
    /// The model's options, with an explicit event class and with size limits in rows.
    [[nodiscard]] const Options& get_options() const { return options_; }
    [[nodiscard]] const LearnerDefinition& get_learner() const { return get_learner_definition(options_.learner); }
    [[nodiscard]] const GrowthParams& get_growth_params() const { return growth_params_; }
    [[nodiscard]] const Monitor& get_monitor() const { return monitor_; }
    [[nodiscard]] const SubtreeTask& get_root() const { return root_; }
    [[nodiscard]] TrainingContext make_training_context(const Backend& backend) const {
        return {backend, root_, nullptr, options_, monitor_, nullptr};
    }
    /// The minimum weight of a node whose mean target the model may disclose: as in training, or 0 in classification.
    [[nodiscard]] double get_min_mean_weight() const;

    /// Routes rows as prediction does, and never bins them.
    [[nodiscard]] const Backend& get_routing_backend() const { return *routing_backend_; }
    /// Has missing values in place of unseen levels, which no split can list. Row sets are valid in both backends.
    [[nodiscard]] const Backend& get_search_backend();
    /// The search backend, after deciding which rows share a fold.
    [[nodiscard]] const Backend& get_growth_backend();
    /// The growth parameters, with CART's test of small children as the table's probe sets it.
    [[nodiscard]] const GrowthParams& get_probed_params();
    /// Null unless the learner discretizes its inputs.
    [[nodiscard]] const QuantileDiscretizer* get_discretizer();

    /// Returns the rows that reach node `index` of `tree`.
    [[nodiscard]] RowSetHandle route_to_node(const Tree& tree, std::int32_t index) const;

    /// Returns a context for `model` on the same rows, with `target` in place of the table's target column.
    [[nodiscard]] EditContext replace_target(const Model& model, const Column& target) const;

    /// Returns the model with `tree` as its member, adjusted to the priors. It has no pruning path, and no levels of
    /// unused inputs. Its threshold is lowered if that is necessary to reach `min_sensitivity` on the table.
    [[nodiscard]] Model make_model(Tree tree) const;

private:
    void prepare_rows(const Model& model, Notes& notes);
    /// Does nothing after its first success. Throws if the group or time column is absent or unusable.
    void prepare_row_dependence();

    Table table_;
    std::string weight_name_;
    std::string group_name_;
    Monitor monitor_;
    Model model_without_members_;
    Options options_;
    Dataset dataset_;
    bool is_count_table_ = false;
    bool is_row_dependence_known_ = false;
    std::optional<LocalBackend> routing_backend_;
    SubtreeTask root_;
    GrowthParams growth_params_;

    Dataset search_dataset_;
    std::optional<LocalBackend> search_backend_;
    std::optional<GrowthParams> probed_params_;
    std::optional<QuantileDiscretizer> discretizer_;
};

}  // namespace clearwood
