#include "cli/predict.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/input.hpp"
#include "cli/output.hpp"
#include "core/csv_field.hpp"
#include "core/errors.hpp"
#include "core/number_format.hpp"
#include "core/option_spelling.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "model/align.hpp"
#include "render/explain.hpp"
#include "shap/reason_codes.hpp"

#include <clearwood/describe.hpp>

namespace clearwood::cli {
namespace {

/// Writes predictions as CSV: the `--keep` columns, the prediction, the class probabilities, the explanation and the
/// reason codes.
class PredictionCsvWriter {
public:
    PredictionCsvWriter(const ParsedArguments& arguments, const Predictor& predictor)
        : predictor_(predictor),
          includes_probabilities_(arguments.contains("proba")),
          includes_explanations_(arguments.contains("why")),
          is_raw_(arguments.contains("raw")) {
        const Schema& schema = predictor.model().schema;
        if (includes_probabilities_ && !schema.classifies()) {
            throw_usage_error(
                "--proba requires a classification model, but this is a regression model; remove --proba");
        }
        if (const std::optional<int> reason_count = arguments.get_count("reasons")) {
            shap_explainer_.emplace(predictor);
            reason_options_.n_reasons = *reason_count;
            if (arguments.contains("positive")) {
                reason_options_.positive = arguments.get_string("positive");
            }
            validate_reason_options(reason_options_, predictor.model());
        } else if (arguments.contains("positive")) {
            throw_usage_error("--positive selects the class that --reasons explains; add --reasons 4, or remove it");
        }
        for (const std::string& name : schema.target.levels) {
            class_fields_.push_back(format_csv_field(name, is_raw_));
        }
    }

    [[nodiscard]] std::string format_header(std::vector<std::string> names) const {
        const Model& model = predictor_.model();
        names.emplace_back("prediction");
        for (std::size_t label = 0; includes_probabilities_ && label < class_fields_.size(); ++label) {
            names.push_back("p_" + model.schema.target.levels[label]);
        }
        if (includes_explanations_) {
            names.emplace_back(std::holds_alternative<Tree>(model.members.front()) ? "leaf" : "rule");
            names.emplace_back("conditions");
        }
        if (shap_explainer_ && model.schema.classifies()) {
            names.emplace_back("reason_class");
        }
        for (std::size_t rank = 1; shap_explainer_ && rank <= reason_options_.n_reasons; ++rank) {
            for (const std::string_view prefix : {"reason", "value", "contribution"}) {
                names.push_back(format_text("{}_{}", prefix, rank));
            }
        }
        if (const auto duplicate_index = NameIndex(names).find_duplicate()) {
            throw_usage_error("the output would have two columns named {}; remove it from --keep",
                              quote_string(names[*duplicate_index]));
        }
        std::string line;
        for (const std::string& name : names) {
            line += format_csv_field(name, is_raw_) + (&name == &names.back() ? '\n' : ',');
        }
        return line;
    }

    /// Returns the counts of unseen levels in `batch`.
    [[nodiscard]] std::vector<UnseenLevelCount> write_batch(const Batch& batch, OutputSink sink) const {
        const std::size_t row_count = batch.table.rows();
        Predictions predictions;
        predictions.labels.resize(class_fields_.empty() ? 0 : row_count);
        predictions.probabilities.resize(includes_probabilities_ ? row_count * class_fields_.size() : 0);
        predictions.numbers.resize(class_fields_.empty() ? row_count : 0);
        predictions.unseen =
            predictor_.predict(batch.table, {predictions.labels, predictions.probabilities, predictions.numbers});
        const Explanations explanations =
            includes_explanations_ ? explain_rows(predictor_.model(), batch.table) : Explanations{};
        const ReasonCodes reason_codes =
            shap_explainer_ ? shap_explainer_->find_reason_codes(batch.table, reason_options_) : ReasonCodes{};

        constexpr std::size_t block_row_count = 4096;
        std::vector<std::string> blocks(ceil_div(row_count, block_row_count));
        parallel_for_blocks(row_count, block_row_count, [&](std::size_t begin, std::size_t end) {
            std::string text;
            for (std::size_t row = begin; row < end; ++row) {
                for (const std::vector<std::string>& kept_column : batch.kept) {
                    text += format_csv_field(kept_column[row], is_raw_) + ',';
                }
                text += class_fields_.empty() ? format_shortest(predictions.numbers[row])
                                              : class_fields_[predictions.labels[row]];
                for (std::size_t label = 0; includes_probabilities_ && label < class_fields_.size(); ++label) {
                    append_shortest(text += ',', predictions.probabilities[row * class_fields_.size() + label]);
                }
                if (includes_explanations_) {
                    const Reason& reason = explanations.reasons[explanations.reason_by_row[row]];
                    text += ',' + format_csv_field(reason.source, is_raw_) + ',' +
                            format_csv_field(reason.conditions, is_raw_);
                }
                if (shap_explainer_) {
                    append_reason_codes(text, reason_codes, row);
                }
                text += '\n';
            }
            blocks[begin / block_row_count] = std::move(text);
        });
        for (const std::string& block : blocks) {
            sink(block);
        }
        return std::move(predictions.unseen);
    }

private:
    void append_reason_codes(std::string& text, const ReasonCodes& codes, std::size_t row) const {
        if (!codes.labels.empty()) {
            text += ',' + class_fields_[codes.labels[row]];
        }
        const std::size_t count = reason_options_.n_reasons;
        for (const ReasonCode& reason : std::span(codes.reasons).subspan(row * count, count)) {
            if (reason.column < 0) {
                text += ",,,";
                continue;
            }
            text += ',' + format_csv_field(predictor_.model().schema.inputs[reason.column].name, is_raw_);
            text += ',' + format_csv_field(reason.value, is_raw_);
            append_shortest(text += ',', reason.contribution);
        }
    }

    const Predictor& predictor_;
    bool includes_probabilities_;
    bool includes_explanations_;
    bool is_raw_;
    std::vector<std::string> class_fields_;        ///< The class names, escaped for CSV.
    std::optional<ShapExplainer> shap_explainer_;  ///< Set by `--reasons`.
    ReasonOptions reason_options_;
};

void accumulate_unseen_levels(std::vector<UnseenLevelCount>& totals, const std::vector<UnseenLevelCount>& counts) {
    for (const UnseenLevelCount& count : counts) {
        if (const auto total = std::ranges::find(totals, count.column, &UnseenLevelCount::column);
            total != totals.end()) {
            total->rows += count.rows;
        } else {
            totals.push_back(count);
        }
    }
}

/// Writes the predictions for `DATA` to `sink`, and returns the counts of unseen levels.
std::vector<UnseenLevelCount> predict_locally(const ParsedArguments& arguments, const Predictor& predictor,
                                              OutputSink sink) {
    const PredictionCsvWriter writer(arguments, predictor);
    std::vector<UnseenLevelCount> unseen_levels;
    read_table_in_batches(
        arguments, parse_read_options(arguments, predictor.model()), arguments.get_name_list("keep"),
        [&](const Batch& batch) { accumulate_unseen_levels(unseen_levels, writer.write_batch(batch, sink)); });
    return unseen_levels;
}

void run_predict(const ParsedArguments& arguments) {
    const Predictor predictor(load_model(arguments));
    std::string header = PredictionCsvWriter(arguments, predictor).format_header(arguments.get_name_list("keep"));

    std::vector<UnseenLevelCount> unseen_levels;
    const auto write_predictions = [&](OutputSink sink) {
        // The header is deferred until the first batch, so that an unreadable file produces no output.
        const auto write_after_header = [&](std::string_view text) {
            sink(std::exchange(header, ""));
            sink(text);
        };
        if (is_distributed_run(arguments)) {
            arguments.host.predict_on_cluster(arguments, predictor.model(), [&](const PredictionChunk& chunk) {
                write_after_header(chunk.text);
                accumulate_unseen_levels(unseen_levels, chunk.unseen_levels);
            });
        } else {
            unseen_levels = predict_locally(arguments, predictor, write_after_header);
        }
        sink(header);
    };
    const ThreadLimit thread_limit(arguments.get_count("threads"));
    write_output(arguments, write_predictions);
    for (const UnseenLevelCount& column : unseen_levels) {
        print_diagnostic("note", format_unseen_level_note(column));
    }
}

}  // namespace

PredictionChunk predict_chunk(const ParsedArguments& arguments, const Predictor& predictor) {
    const FlagSpellingScope flag_spelling;  // A worker process does not go through `run_command_line`.
    PredictionChunk chunk;
    chunk.unseen_levels = predict_locally(arguments, predictor, [&](std::string_view text) { chunk.text += text; });
    return chunk;
}

Command make_predict_command() {
    const ArgumentSpecs command_arguments{
        make_output_argument(),
        {"--proba", "", "Add each class's probability."},
        {"--why", "", "Add the leaf or rule, and the conditions that the row satisfies."},
        {"--n-reasons,--reasons", "N", "Add the N columns that most raise the event's probability, by SHAP value."},
        {"--positive", "CLASS",
         "The class that --reasons explains; by default the event class, or else the predicted."},
        {.names = "--keep",
         .metavar = "COLUMNS",
         .help = "Copy these columns first, as in id,name.",
         .is_repeatable = true},
        make_raw_argument(),
        make_threads_argument(),
        make_cluster_argument(),
    };
    return {.name = "predict",
            .summary = "Apply a saved model to a table, and print the predictions as CSV.",
            .example = "model.json new.csv --proba --keep id -o predictions.csv",
            .argument_specs = ArgumentSpecs{make_model_argument()} + command_arguments + make_data_arguments(),
            .run = run_predict,
            .output_formats = {"csv"}};
}

}  // namespace clearwood::cli
