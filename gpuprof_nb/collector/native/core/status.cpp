#include "core/status.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/error.hpp"
#include "core/json.hpp"

namespace gpuprof {
namespace {

// Launchers name a process's rank in different variables.
std::string rank() {
    for (const char* variable : {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        std::string value = environment(variable);
        if (!value.empty() && value.size() < 10 && value.find_first_not_of("0123456789") == value.npos)
            return std::to_string(std::atoi(value.c_str()));
    }
    return "null";
}

std::string counts(const std::map<std::string, Int>& by_table) {
    JsonObject object;
    for (const auto& [table, count] : by_table) object.number(table, count);
    return object.str();
}

}  // namespace

std::string Status::json() const {
    char host[256] = {};
    gethostname(host, sizeof host - 1);
    std::vector<std::string> notes;
    for (const Note& note : tally.notes) {
        JsonObject object;
        object.text("kind", note.kind).text("message", note.message).number("count", note.count);
        notes.push_back(object.text("level", note.warning ? "warning" : "info").str());
    }
    std::vector<std::string> threads;
    for (Int id : autograd_threads()) threads.push_back(std::to_string(id));
    const char* api_names[] = {"none", "launches", "all"};
    JsonObject status;
    status.number("gpuprof_capture_version", kFormatVersion).text("tool_version", GPUPROF_VERSION);
    status.text("backend", chosen.name).text("library", library).text("method", chosen.backend->method());
    status.text("host", host).number("pid", getpid()).raw("rank", rank()).text("run_id", options.run_id);
    status.text("api", api_names[static_cast<int>(options.api)]).text("kernel_filter", options.kernel);
    status.number("start_ns", start_ns).raw("stop_ns", stop_ns ? std::to_string(stop_ns) : "null");
    status.number("opened_ns", tally.opened_ns).raw("closed_ns", stop_ns ? std::to_string(tally.closed_ns) : "null");
    // While it runs, launches are naturally ahead of their records.
    status.number("missing", stop_ns ? tally.missing : 0).number("vendor_dropped", tally.vendor_dropped);
    status.number("passes", tally.passes).raw("rows", stop_ns ? counts(tally.written) : "{}");
    status.raw("over_limit", counts(tally.over_limit)).raw("unwritten", counts(tally.unwritten));
    status.raw("autograd_threads", json_list(threads));
    return status.text("write_error", tally.write_error).raw("notes", json_list(notes)).str() + "\n";
}

void write_status(const std::string& folder, const std::string& json) {
    std::string path = folder + "/capture.json", staging = folder + "/.capture.json";
    int fd = open(staging.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    try {
        write_all(fd, json, path);
        if (std::rename(staging.c_str(), path.c_str()) != 0) throw Error("Cannot replace " + path + ".");
    } catch (const Error&) {
        if (fd >= 0) close(fd);
        unlink(staging.c_str());
        throw;
    }
    close(fd);
}

}  // namespace gpuprof
