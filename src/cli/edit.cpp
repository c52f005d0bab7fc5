#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/evaluation_input.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "learn/registry.hpp"

#include <clearwood/edit.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace clearwood::cli {
namespace {

constexpr std::array<std::string_view, 6> edit_flags{"split", "threshold", "merge", "prune", "grow", "edits"};

/// Returns the one of `edit_flags` that is given, or an empty string to list the splits of `--node`.
std::string_view get_edit_flag(const ParsedArguments& arguments) {
    std::string_view edit_flag;
    for (const std::string_view flag : edit_flags) {
        arguments.check_mutually_exclusive(edit_flag, flag);
        edit_flag = arguments.contains(flag) ? flag : edit_flag;
    }
    arguments.check_mutually_exclusive("node", "edits");
    if (!arguments.contains("node") && edit_flag != "edits" && edit_flag != "merge") {
        throw_usage_error("--node or --edits is required; clearwood show MODEL prints the node numbers");
    }
    if (edit_flag.empty() && arguments.contains("output")) {
        throw_usage_error("--output requires an edit: --split, --threshold, --merge, --prune or --grow");
    }
    return edit_flag;
}

/// Returns `--node` followed by the other nodes of `--merge`.
std::vector<std::int32_t> parse_edited_nodes(const ParsedArguments& arguments) {
    std::vector<std::int32_t> nodes = arguments.get_node_numbers("merge");
    if (const std::optional<int> node = arguments.get_count("node")) {
        std::erase(nodes, *node);
        nodes.insert(nodes.begin(), *node);
    }
    return nodes;
}

std::string read_edit_file(const ParsedArguments& arguments) {
    const std::string path = arguments.get_string("edits");
    if (path == "-" && (arguments.get_string("MODEL") == "-" || arguments.get_string("DATA") == "-")) {
        throw_usage_error("only one of MODEL, DATA and --edits can be read from standard input");
    }
    const auto bytes = read_file(path);
    return {bytes.begin(), bytes.end()};
}

Model load_model_with_thread_limit(const ParsedArguments& arguments) {
    Model model = load_model(arguments);
    model.options.n_jobs = arguments.get_count("threads");
    return model;
}

std::string format_listed_splits(std::span<const ListedSplit> splits, std::int32_t node) {
    if (splits.empty()) {
        return format_text("No column has a valid split at node {}.\n", node);
    }
    TextTable table{{"column", "branches", "score", "impurity decrease"}};
    for (const ListedSplit& split : splits) {
        table.push_back({split.column, split.branches, split.score, format_significant(split.gain)});
    }
    return format_text("Best split of each column at node {}:\n{}", node, format_text_table(std::move(table), 3));
}

void save_and_print_tree(const ParsedArguments& arguments, const Model& model) {
    if (!arguments.contains("output")) {
        print_diagnostic("note", "The model is not saved; add -o FILE, which may be MODEL.");
    }
    save_model_and_print(arguments, model, to_text(model, make_text_options(!arguments.contains("all"))));
}

void run_edit(const ParsedArguments& arguments) {
    const std::string_view edit_flag = get_edit_flag(arguments);
    const std::vector<std::int32_t> nodes = parse_edited_nodes(arguments);
    const std::string edit_lines = edit_flag == "edits" ? read_edit_file(arguments) : "";
    Model model = load_model_with_thread_limit(arguments);
    model.options.time_column = arguments.get_string("time-column");
    const Table table = require_target(read_training_table(arguments, model), model);
    arguments.report_ignored(edit_flag != "grow" && edit_flag != "edits" &&
                                 !get_learner_definition(model.options.learner).reads_unused_inputs,
                             {"group", "time-column"}, "requires --grow");
    Notes notes;
    TreeEditor editor(std::move(model), table,
                      {.weight = arguments.get_string("weight"), .group = arguments.get_string("group")}, &notes);
    print_notes(notes);

    const std::string value = arguments.get_string(edit_flag);
    if (edit_flag == "split") {
        editor.split_node(nodes.front(), value);
    } else if (edit_flag == "threshold") {
        editor.set_threshold(nodes.front(), value);
    } else if (edit_flag == "merge") {
        editor.merge_nodes(nodes);
    } else if (edit_flag == "prune") {
        editor.prune_node(nodes.front());
    } else if (edit_flag == "grow") {
        editor.grow_node(nodes.front());
    } else if (edit_flag == "edits") {
        editor.apply_edits(edit_lines, quote_string(value));
    } else {
        print_stdout(format_listed_splits(editor.list_splits(nodes.front()), nodes.front()));
        return;
    }
    save_and_print_tree(arguments, editor.get_model());
}

void run_refit(const ParsedArguments& arguments) {
    const Model model = load_model_with_thread_limit(arguments);
    Notes notes;
    const Table table = require_target(get_learner_definition(model.options.learner).reads_unused_inputs
                                           ? read_training_table(arguments, model)
                                           : read_sample_table(arguments, model),
                                       model);
    const Model refitted_model = refit(model, table, {.weight = arguments.get_string("weight")}, &notes);
    print_notes(notes);
    save_and_print_tree(arguments, refitted_model);
}

ArgumentSpecs make_refit_arguments() {
    const ArgumentSpecs command_arguments{
        make_model_argument(),
        {"-o,--output", "FILE", "Save the model; FILE may be MODEL, and - prints it instead of the tree."},
        {"--all", "", "Print the whole tree, however long it is."},
        make_weight_argument(),
        make_threads_argument(),
    };
    return command_arguments + make_data_arguments();
}

}  // namespace

Command make_edit_command() {
    const ArgumentSpecs command_arguments{
        {"--node", "N",
         "The node to edit, as the tree prints it. Without an edit, list each column's best split there."},
        {"--split", "SPLIT", "Split on a column, or on a condition such as 'income <= 25000' or 'grade in {A, B}'."},
        {"--threshold", "VALUE", "Move the threshold to this number, date or ordinal level, and keep the subtrees."},
        {.names = "--merge",
         .metavar = "NODES",
         .help = "Merge the node with these siblings, as in 7,8, into one leaf.",
         .is_repeatable = true},
        {"--prune", "", "Make the node a leaf."},
        {"--grow", "", "Grow and prune a subtree at the node, with the model's learner and constraints."},
        {"--edits", "FILE", "Replay the edits in this file, instead of editing one node."},
        {"--group", "COLUMN", "The column whose groups share a fold in --grow; by default that of training."},
        {"--time-column", "COLUMN", "The column whose periods are the folds of --grow; by default that of training."},
        make_unused_ordinal_argument(),
    };
    return {.name = "edit",
            .summary = "Edit a node of a saved tree, and recompute its statistics from a table.",
            .example = "model.json loans.csv --node 0 --split product -o model.json",
            .argument_specs = command_arguments + make_refit_arguments(),
            .run = run_edit,
            .may_replace_model = true};
}

Command make_refit_command() {
    return {.name = "refit",
            .summary = "Keep the splits of a saved tree, and recompute its statistics from another table.",
            .example = "model.json new_loans.csv -o refitted.json",
            .argument_specs = make_refit_arguments(),
            .run = run_refit,
            .may_replace_model = true};
}

}  // namespace clearwood::cli
