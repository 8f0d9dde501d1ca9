#include "core/recorder.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "core/per_process.hpp"
#include "core/vocabulary.hpp"

namespace gpuprof {
namespace {

constexpr std::chrono::milliseconds kWritePeriod{200};
constexpr Int kBatchBytes = 2 << 20;  // wakes the writer early, so that little is left for the end

thread_local Int cached_thread_id = 0;

struct AutogradThreads {
    std::mutex mutex;
    std::vector<Int> ids;
};

}  // namespace

Recorder& recorder() { return per_process<Recorder>(); }

Position& position() {
    static Position shared;
    return shared;
}

Int thread_id() {
    if (cached_thread_id == 0) {
        [[maybe_unused]] static int once = pthread_atfork(nullptr, nullptr, [] { cached_thread_id = 0; });
        cached_thread_id = syscall(SYS_gettid);
        if (char name[16] = {}; prctl(PR_GET_NAME, name) == 0 && is_autograd_thread(name)) {
            auto& threads = per_process<AutogradThreads>();
            std::lock_guard lock(threads.mutex);
            threads.ids.push_back(cached_thread_id);
        }
    }
    return cached_thread_id;
}

std::vector<Int> autograd_threads() {
    auto& threads = per_process<AutogradThreads>();
    std::lock_guard lock(threads.mutex);
    return threads.ids;
}

Call Recorder::begin_call(Name name, Int correlation_id) {
    Call call;
    call.name = name;
    call.correlation_id = correlation_id;
    call.tid = thread_id();
    if (Int line = position().line.load(std::memory_order_relaxed)) call.line = line;
    if (Name site = position().site.load(std::memory_order_relaxed)) call.site = site;
    call.start_ns = host_ns();
    return call;
}

void Recorder::submit(Int correlation_id, Owed owed) {
    std::lock_guard lock(mutex_);
    if (state_ == State::Accepting) ledger_.submit(correlation_id, owed);
    else if (state_ == State::Draining) ledger_.pass_over(correlation_id);
}

void Recorder::withdraw(Int correlation_id) {
    std::lock_guard lock(mutex_);
    if (state_ != State::Closed) ledger_.settle(correlation_id, false);
}

void Recorder::vendor_dropped(Int records) {
    std::lock_guard lock(mutex_);
    if (state_ != State::Closed) tally_.vendor_dropped += records;
}

void Recorder::replayed_in(Int passes) {
    std::lock_guard lock(mutex_);
    tally_.passes = std::max(tally_.passes, passes);
}

void Recorder::note(Note note) {
    std::lock_guard lock(mutex_);
    if (state_ == State::Closed) return;
    auto same = [&](const Note& other) { return other.kind == note.kind && other.message == note.message; };
    auto known = std::find_if(tally_.notes.begin(), tally_.notes.end(), same);
    if (known == tally_.notes.end()) tally_.notes.push_back(std::move(note));
    else known->count += note.count;
}

Int Recorder::to_host(Int vendor_time) {
    std::lock_guard lock(mutex_);
    return clock_.to_host(vendor_time);
}

bool Recorder::admit(Work& work) {
    if (state_ == State::Closed) return false;
    bool timed = work.start_ns != 0 && work.end_ns != 0;
    work.start_ns = timed ? clock_.to_host(work.start_ns) : 0;
    work.end_ns = timed ? clock_.to_host(work.end_ns) : 0;
    bool has_id = work.correlation_id > 0;
    if (!has_id || !ledger_.submitted(work.correlation_id)) {
        // Either the runtime's own work, which counts, or a launch from before or after this capture.
        if (has_id && work.correlation_id <= stale_until_) return false;
        if (state_ == State::Draining && (!timed || work.start_ns > stopped_ns_)) return false;
    }
    if (has_id) ledger_.settle(work.correlation_id, true);
    else work.correlation_id = kNull;
    ++tally_.delivered;
    return true;
}

void Recorder::open(const std::string& folder, Int max_memory, ClockMap clock, Int stale_until) {
    std::lock_guard lock(mutex_);
    each_table([&](auto& table) {
        table = {};
        Layout layout = layout_of<typename decltype(table.waiting)::value_type>();
        std::string path = folder + "/" + layout.table + ".arrows";
        table.stream = std::make_unique<ArrowStream>(path, layout.columns, kFormatVersion);
    });
    ledger_ = {};
    tally_ = {};
    tally_.opened_ns = host_ns();
    clock_ = clock;
    max_memory_ = max_memory / 2;  // as much again may be in the writer's hands
    wake_bytes_ = std::min(kBatchBytes, max_memory_ / 2);
    waiting_bytes_ = 0;
    stale_until_ = stale_until;
    writer_ = std::make_unique<Ticker>(kWritePeriod, [this] { write_waiting(); });
    state_ = State::Accepting;
}

void Recorder::refine_clock(const ClockMap::Clock& vendor_clock) {
    if (std::lock_guard lock(mutex_); !clock_.in_ticks()) return;
    ClockMap::Reading reading = ClockMap::read(vendor_clock);
    std::lock_guard lock(mutex_);
    clock_.refine(reading);
}

Int Recorder::stop_accepting() {
    std::lock_guard lock(mutex_);
    if (state_ == State::Accepting) {
        state_ = State::Draining;
        stopped_ns_ = host_ns();
    }
    return stopped_ns_;
}

Int Recorder::close() {
    std::unique_ptr<Ticker> writer;
    {
        std::lock_guard lock(mutex_);
        state_ = State::Closed;
        tally_.closed_ns = host_ns();
        writer = std::move(writer_);
    }
    writer.reset();
    write_waiting();
    names_.clear();
    std::lock_guard lock(mutex_);
    each_table([](auto& table) {
        table.stream.reset();
        table.waiting = decltype(table.waiting)();
        table.writing = decltype(table.writing)();
    });
    return ledger_.highest();
}

Tally Recorder::tally() {
    std::lock_guard lock(mutex_);
    Tally tally = tally_;
    tally.missing = ledger_.missing();
    tally.unanswered = ledger_.unanswered();
    each_table([&](auto& table) {
        using Row = typename decltype(table.waiting)::value_type;
        if (table.over_limit) tally.over_limit[layout_of<Row>().table] = table.over_limit;
    });
    return tally;
}

void Recorder::write_waiting() {
    {
        std::lock_guard lock(mutex_);
        each_table([](auto& table) { table.waiting.swap(table.writing); });
        waiting_bytes_ = 0;
    }
    each_table([this](auto& table) { write(table); });
}

template <class Row>
void Recorder::write(Table<Row>& table) {
    if (table.writing.empty()) return;
    std::string error;
    try {
        if (table.stream) table.stream->write(table.writing.data(), table.writing.size(), sizeof(Row), names_);
    } catch (const std::exception& failure) {
        error = failure.what();
        table.stream.reset();  // nothing can follow half a batch
    }
    std::lock_guard lock(mutex_);
    (table.stream ? tally_.written : tally_.unwritten)[layout_of<Row>().table] += table.writing.size();
    if (tally_.write_error.empty()) tally_.write_error = error;
    table.writing.clear();
}

}  // namespace gpuprof
