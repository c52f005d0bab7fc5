#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "edit/edit_operations.hpp"
#include "edit/node_search.hpp"
#include "grow/trace.hpp"

#include <clearwood/edit.hpp>

#include <ranges>

namespace clearwood {
namespace {

bool is_nearly_equal(const Output& first, const Output& second) {
    const auto is_close = [](double left, double right, double scale) {
        return std::abs(left - right) <= 1e-9 * scale;
    };
    const double target_scale =
        std::abs(first.mean) + (first.weight > 0 ? std::sqrt(first.deviance / first.weight) : 0);
    return is_close(first.weight, second.weight, first.weight) && is_close(first.mean, second.mean, target_scale) &&
           std::ranges::equal(first.counts, second.counts,
                              [&](double left, double right) { return is_close(left, right, first.weight); });
}

/// Returns true if `model` already describes the rows on which `refitted` is computed. Subtree raising leaves
/// fractional rows divided differently from routing them afresh, so under that policy only the root is compared.
bool has_same_statistics(const Model& model, const EditState& refitted, const EditContext& context) {
    const std::vector<Node>& nodes = std::get<Tree>(model.members.front()).nodes;
    const std::size_t count = context.get_growth_params().missing_policy == Missing::fractional ? 1 : nodes.size();
    return std::ranges::is_sorted(refitted.plain.numbers) &&
           std::ranges::equal(std::span(nodes).first(count), std::span(refitted.plain.tree.nodes).first(count),
                              is_nearly_equal, &Node::output, &Node::output);
}

}  // namespace

class TreeEditor::Impl {
public:
    Impl(Model model, const Table& table, const Extras& extras, NoteSink notes) : context(model, table, extras, notes) {
        EditState& state = history.emplace_back(refit_state(model, context));
        if (has_same_statistics(model, state, context)) {
            state.model = std::move(model);
        }
        validate_refitted_state(state, context, notes);
    }

    void apply(Edit edit) {
        const ThreadLimit thread_limit(context.get_options().n_jobs);
        history.push_back(apply_edit(history.back(), std::move(edit), context));
    }

    [[nodiscard]] std::int32_t find_index(std::int32_t number) const { return history.back().plain.find_index(number); }

    EditContext context;
    std::vector<EditState> history;  ///< The initial state, and the state after each edit.
};

TreeEditor::TreeEditor(Model model, const Table& table, const Extras& extras, NoteSink notes) {
    const ThreadLimit thread_limit(model.options.n_jobs);
    impl_ = std::make_unique<Impl>(std::move(model), table, extras, notes);
}

TreeEditor::TreeEditor(TreeEditor&&) noexcept = default;
TreeEditor& TreeEditor::operator=(TreeEditor&&) noexcept = default;
TreeEditor::~TreeEditor() = default;

const Model& TreeEditor::get_model() const {
    return impl_->history.back().model;
}

const std::vector<std::int32_t>& TreeEditor::get_node_numbers() const {
    return impl_->history.back().plain.numbers;
}

std::vector<ListedSplit> TreeEditor::list_splits(std::int32_t node) const {
    const EditState& state = impl_->history.back();
    const std::int32_t index = impl_->find_index(node);
    const Schema& schema = impl_->context.get_schema();
    const ThreadLimit thread_limit(impl_->context.get_options().n_jobs);
    std::vector<ListedSplit> listed_splits;
    for (const auto& [split, score] : search_node_splits(state, index, impl_->context)) {
        listed_splits.push_back({schema.inputs[split.test.column].name, format_split(split, schema), split.arity,
                                 split.gain / state.plain.tree.nodes[index].output.weight, score});
    }
    return listed_splits;
}

void TreeEditor::split_node(std::int32_t node, std::string_view column_or_condition) {
    impl_->apply({EditKind::split, {impl_->find_index(node)}, std::string(column_or_condition)});
}

void TreeEditor::set_threshold(std::int32_t node, double threshold) {
    if (!std::isfinite(threshold)) {
        throw_usage_error("the threshold is {:g}, expected a finite value", threshold);
    }
    const Tree& tree = impl_->history.back().plain.tree;
    const Node& tree_node = tree.nodes[impl_->find_index(node)];
    const bool is_date =
        !tree_node.is_leaf() && get_model().schema.inputs[tree.split_of(tree_node).test.column].kind == Kind::date;
    set_threshold(node, is_date ? format_date(threshold) : format_shortest(threshold));
}

void TreeEditor::set_threshold(std::int32_t node, std::string_view threshold) {
    impl_->apply({EditKind::threshold, {impl_->find_index(node)}, std::string(threshold)});
}

void TreeEditor::merge_nodes(std::span<const std::int32_t> nodes) {
    std::vector<std::int32_t> indices(nodes.size());
    std::ranges::transform(nodes, indices.begin(), [&](std::int32_t node) { return impl_->find_index(node); });
    impl_->apply({EditKind::merge, std::move(indices)});
}

void TreeEditor::prune_node(std::int32_t node) {
    impl_->apply({EditKind::prune, {impl_->find_index(node)}});
}

void TreeEditor::grow_node(std::int32_t node) {
    impl_->apply({EditKind::grow, {impl_->find_index(node)}});
}

void TreeEditor::undo() {
    if (impl_->history.size() == 1) {
        throw_usage_error("there is no edit to undo");
    }
    impl_->history.pop_back();
}

std::string TreeEditor::format_edits() const {
    std::string text;
    for (const std::string& line : std::span(get_model().edits).last(impl_->history.size() - 1)) {
        text.append(line) += '\n';
    }
    return text;
}

void TreeEditor::apply_edits(std::string_view text, std::string_view source) {
    std::vector<EditState>& history = impl_->history;
    const auto initial_size = std::ssize(history);
    for (std::size_t line_number = 0; const auto segment : std::views::split(remove_byte_order_mark(text), '\n')) {
        ++line_number;
        const std::string_view line = trim_whitespace(std::string_view(segment));
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        try {
            impl_->apply(parse_edit_line(line, history.back().plain.tree));
        } catch (const Error& error) {
            history.erase(history.begin() + initial_size, history.end());
            throw Error(error.cause(),
                        format_text("{}, line {}: {}", escape_control_characters(source), line_number, error.what()));
        }
    }
}

}  // namespace clearwood
