#pragma once

// Results go to standard output; notes, errors and progress to standard error.

#include <clearwood/describe.hpp>
#include <clearwood/monitor.hpp>
#include <clearwood/note.hpp>

#include <chrono>
#include <span>
#include <string>
#include <string_view>

namespace clearwood::cli {

/// The maximum number of leaves or rules that are printed before a model is truncated.
inline constexpr std::size_t max_terminal_leaves = 64;

/// Returns the options that print at most `max_terminal_leaves` leaves if `is_truncated`, and otherwise all.
[[nodiscard]] TextOptions make_text_options(bool is_truncated);

/// On a terminal, control characters are escaped. CSV, JSON and SQL may contain them literally.
void print_stdout(std::string_view text);
[[nodiscard]] bool is_stdout_terminal();

/// Writes `prefix: message` as one line to standard error.
void print_diagnostic(std::string_view prefix, std::string_view message);
void print_notes(std::span<const Note> notes);

/// Draws on standard error if that is a terminal, after an initial delay. The destructor erases the bar.
class ProgressBar {
public:
    explicit ProgressBar(std::string label);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void update(double fraction);
    /// Returns a monitor that updates this bar, which must outlive it.
    [[nodiscard]] Monitor make_monitor() {
        return {.progress = [this](double fraction) { update(fraction); }};
    }
    void set_label(std::string label) { label_ = std::move(label); }

private:
    std::string label_;
    std::chrono::steady_clock::time_point next_draw_time_;
    bool is_drawn_ = false;
};

}  // namespace clearwood::cli
