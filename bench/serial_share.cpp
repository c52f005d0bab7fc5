// Prints the share of a fit that runs outside parallel loops: clearwood_serial_share FILE
// This file replaces src/core/parallel.cpp. The work is divided as for 16 threads, and runs on one.

#include "core/parallel.hpp"

#include <clearwood/clearwood.hpp>

#include <chrono>
#include <print>
#include <ranges>

namespace {

int parallel_depth = 0;
double parallel_seconds = 0;

double time_function(clearwood::FunctionRef<void()> function) {
    const auto start = std::chrono::steady_clock::now();
    function();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

std::size_t clearwood::get_thread_count() {
    return std::min(16UZ, ThreadLimit::get_max_threads());
}

void clearwood::parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
    const auto run_loop = [&] { std::ranges::for_each(std::views::iota(0UZ, count), body); };
    if (count <= 1 || parallel_depth > 0) {
        run_loop();
        return;
    }
    ++parallel_depth;
    parallel_seconds += time_function(run_loop);
    --parallel_depth;
}

int main(int argc, char** argv) try {
    const clearwood::Table table = clearwood::read(argc > 1 ? argv[1] : "");
    std::vector<clearwood::Model> models;  // Freeing a model is not part of a fit.
    const auto print_share = [&](std::string_view name, const clearwood::Options& options) {
        parallel_seconds = 0;
        const double seconds = time_function([&] { models.push_back(train(table, "y", options)); });
        std::println("| {} | {:.2f} | {:.1f}% |", name, seconds, 100 * (1 - parallel_seconds / seconds));
    };
    clearwood::Options options;
    print_share("Default", options);
    options.prune = clearwood::Prune::none;
    print_share("In full", options);
    options.max_depth = 8;
    print_share("To depth 8", options);
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
