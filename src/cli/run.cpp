#include "cli/run.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output.hpp"
#include "cli/parse.hpp"
#include "core/file_io.hpp"
#include "core/option_spelling.hpp"

#include <clearwood/error.hpp>

#include <new>

namespace clearwood::cli {

int run_command_line(std::vector<std::string> tokens, const HostCallbacks& host) {
    const FlagSpellingScope flag_spelling;
    remove_temp_files_on_signals();
    try {
        const std::vector<Command> commands = make_commands();
        ParsedArguments arguments{host};
        if (const Command* command = parse_command_line(commands, std::move(tokens), arguments)) {
            select_output(*command, arguments);
            command->run(arguments);
        }
        return 0;
    } catch (const Error& error) {
        print_diagnostic("error", error.what());
        return error.cause() == Error::Cause::usage ? 2 : 1;
    } catch (const std::bad_alloc&) {
        print_diagnostic("error", "out of memory; use fewer rows or columns, or limit the size of the model");
    } catch (const std::exception& error) {
        // oneTBB has no exception type for a thread that fails to start, so only its message identifies that.
        print_diagnostic("error", std::string_view(error.what()).starts_with("pthread_create")
                                      ? "cannot start a thread: out of memory, or at the limit on processes; raise the "
                                        "limit, or use --threads 1"
                                      : error.what());
    }
    return 1;
}

}  // namespace clearwood::cli
