#include "cli/console.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ranges>
#include <system_error>

namespace clearwood::cli {
namespace {

using namespace std::chrono_literals;

std::string escape_each_line(std::string_view text) {
    std::vector<std::string> lines;
    for (const auto line : std::views::split(text, '\n')) {
        lines.push_back(escape_control_characters(std::string_view(line)));
    }
    return join_strings(lines, "\n");
}

}  // namespace

TextOptions make_text_options(bool is_truncated) {
    return is_truncated ? TextOptions{.max_leaves = max_terminal_leaves, .unabridged = "Add --all to see everything."}
                        : TextOptions{};
}

void print_stdout(std::string_view text) {
    std::string escaped_text;
    if (is_stdout_terminal()) {
        text = escaped_text = escape_each_line(text);
    }
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw Error(Error::Cause::system, "cannot write the output: " + std::generic_category().message(errno));
    }
}

bool is_stdout_terminal() {
    return ::isatty(STDOUT_FILENO) != 0;
}

void print_diagnostic(std::string_view prefix, std::string_view message) {
    std::fputs(format_text("{}: {}\n", prefix, message).c_str(), stderr);
}

void print_notes(std::span<const Note> notes) {
    for (const Note& note : notes) {
        print_diagnostic("note", note);
    }
}

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      next_draw_time_(::isatty(STDERR_FILENO) != 0 ? std::chrono::steady_clock::now() + 400ms
                                                   : std::chrono::steady_clock::time_point::max()) {}

ProgressBar::~ProgressBar() {
    if (is_drawn_) {
        std::fputs("\r\x1b[K", stderr);
    }
}

void ProgressBar::update(double fraction) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_draw_time_) {
        return;
    }
    next_draw_time_ = now + 100ms;
    is_drawn_ = true;
    constexpr int width = 30;
    const int percent = std::clamp(static_cast<int>(100 * fraction), 0, 100);
    const std::string filled(percent * width / 100, '#');
    std::fputs(format_text("\r{} [{:.<{}}] {:3}%\x1b[K", label_, filled, width, percent).c_str(), stderr);
}

}  // namespace clearwood::cli
