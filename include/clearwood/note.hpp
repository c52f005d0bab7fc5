#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace clearwood {

/// Identifies what a note reports. Test the code rather than the message, whose wording may change.
enum class NoteCode : std::uint8_t {
    // Reading.
    header_inferred,
    names_inferred,
    sheet_selected,
    cells_ignored,
    unit_converted,
    index_column_dropped,
    decimal_mark_inferred,
    unit_removed,
    column_read_as_categorical,
    similar_levels,
    possible_totals_row,
    value_labels_ignored,
    notes_truncated,
    // Preparing a table.
    missing_target_rows_dropped,
    unseen_class_rows_dropped,
    identifier_dropped,
    too_many_classes,
    weights_are_counts,
    weights_are_relative,
    task_inferred,
    folds_by_group,
    folds_by_time,
    // Training.
    extreme_target,
    columns_discretized,
    columns_winnowed,
    pruning_skipped,
    early_stopping,
    single_leaf,
    boosting_stopped,
    threshold_selected,
    values_smoothed,
    leaf_budget_unused,
    // Predicting and evaluating.
    unseen_level,
    unseen_class,
    learner_skipped,
    metric_selected,
    refit_differs,
    frequencies_differ_from_priors,
    scored_on_training_rows,
};

/// The importance of a note.
enum class Severity : std::uint8_t {
    info,    ///< Describes a decision that was made.
    warning  ///< The data was dropped, reinterpreted, not recognized or suspect. Python raises a `DataWarning`.
};

/// A diagnostic that does not stop the work. The string itself is the message.
struct Note : std::string {
    Note() = default;
    /// Constructs a note with the text `message`.
    Note(NoteCode note_code, Severity note_severity, std::string message)
        : std::string(std::move(message)), code(note_code), severity(note_severity) {}

    NoteCode code{};      ///< What the note reports.
    Severity severity{};  ///< Whether it is a warning.
};

/// Notes in the order in which they were made.
using Notes = std::vector<Note>;

/// An optional output parameter: a pointer to `Notes`, a pointer to a vector that takes only the messages, or null.
class NoteSink {
public:
    NoteSink(std::nullptr_t = nullptr) {}
    NoteSink(Notes* notes) : notes_(notes) {}
    NoteSink(std::vector<std::string>* messages) : messages_(messages) {}

    /// Appends `note` to the target, or discards it if there is none.
    void append(const Note& note) const {
        if (notes_ != nullptr) {
            notes_->push_back(note);
        } else if (messages_ != nullptr) {
            messages_->push_back(note);
        }
    }

private:
    Notes* notes_ = nullptr;
    std::vector<std::string>* messages_ = nullptr;
};

}  // namespace clearwood
