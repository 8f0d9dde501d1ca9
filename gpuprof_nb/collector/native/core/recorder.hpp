// Takes rows from any thread, keeps the count of what was launched and lost, and streams rows to disk.
// Every method may be called at any time; outside a capture, rows are ignored.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "core/brief_mutex.hpp"
#include "core/clock_map.hpp"
#include "core/layouts.hpp"
#include "core/ledger.hpp"
#include "core/ticker.hpp"

namespace gpuprof {

// Where the program is. The magic stores into this as the cell runs, and each API call reads it.
struct Position {
    std::atomic<Int> line{0};
    std::atomic<Name> site{0};
    std::atomic<Int> counted{0};  // launches whose counters have been read, for a progress bar
};
Position& position();

Int thread_id();
// Among the threads that have asked for their id, those on which PyTorch runs backward passes.
std::vector<Int> autograd_threads();

struct Note {
    std::string kind, message;
    bool warning = true;
    Int count = 1;
};

struct Tally {
    Int delivered = 0;       // kernels and copies that the vendor reported
    Int kernels = 0;         // the kernels among them
    Int missing = 0;         // launches that are owed a record
    Int unanswered = 0;      // graph launches with no record, which an empty graph never gives
    Int vendor_dropped = 0;  // records that the vendor says it lost
    Int passes = 0;          // how often a counted kernel ran
    std::map<std::string, Int> written, over_limit, unwritten;  // rows, by table
    Int opened_ns = 0, closed_ns = 0;
    std::string write_error;
    std::vector<Note> notes;
};

class Recorder {
   public:
    // For back ends.

    Name intern(std::string_view text) { return names_.intern(text); }
    // False once the program's calls are no longer recorded, though records of earlier ones still are.
    bool accepting() const { return state_.load(std::memory_order_relaxed) == State::Accepting; }
    // A call that begins now on this thread, at the program's present position.
    static Call begin_call(Name name, Int correlation_id);
    // Call this before a launch is made, and withdraw() if it then fails.
    void submit(Int correlation_id, Owed owed);
    void withdraw(Int correlation_id);
    void vendor_dropped(Int records);
    void replayed_in(Int passes);
    // Notes of one kind and message are counted, not repeated.
    void note(Note note);
    Int to_host(Int vendor_time);

    void add(Kernel row) { add_work(row); }
    void add(Copy row) { add_work(row); }
    template <class Row>
    void add(const Row& row) {
        std::lock_guard lock(mutex_);
        if (state_ != State::Closed) queue(row);
    }

    // For the session.

    // Records with ids up to `stale_until` that this capture did not submit are an earlier one's.
    void open(const std::string& folder, Int max_memory, ClockMap clock, Int stale_until);
    void refine_clock(const ClockMap::Clock& vendor_clock);
    Int stop_accepting();
    // Writes what is left, and returns the highest correlation id seen.
    Int close();
    Tally tally();

   private:
    enum class State { Closed, Accepting, Draining };

    template <class Row>
    struct Table {
        std::vector<Row> waiting;  // guarded by mutex_
        Int over_limit = 0;        // likewise
        std::vector<Row> writing;  // the writer's
        std::unique_ptr<ArrowStream> stream;
    };

    template <class Row>
    void add_work(Row& row) {
        std::lock_guard lock(mutex_);
        if (!admit(row.work)) return;
        tally_.kernels += std::is_same_v<Row, Kernel>;
        queue(row);
    }

    template <class Row>
    void queue(const Row& row) {
        auto& table = std::get<Table<Row>>(tables_);
        if (waiting_bytes_ + Int(sizeof row) > max_memory_ && !std::is_same_v<Row, Device>) {
            ++table.over_limit;
            return;
        }
        table.waiting.push_back(row);
        bool below = waiting_bytes_ < wake_bytes_;
        waiting_bytes_ += sizeof row;
        if (below && waiting_bytes_ >= wake_bytes_ && writer_) writer_->wake();
    }

    template <class Visit>
    void each_table(Visit visit) {
        std::apply([&](auto&... table) { (visit(table), ...); }, tables_);
    }

    bool admit(Work& work);
    void write_waiting();
    template <class Row>
    void write(Table<Row>& table);

    Names names_;
    BriefMutex mutex_;
    std::atomic<State> state_{State::Closed};
    // In the order of writing: after a kill, a kernel on disk has its device, call and counters there too.
    std::tuple<Table<Device>, Table<Call>, Table<Range>, Table<GraphNode>, Table<GroupMember>, Table<Counter>,
               Table<Kernel>, Table<Copy>, Table<Wait>, Table<Sample>, Table<Instruction>>
        tables_;
    Ledger ledger_;
    ClockMap clock_;
    Tally tally_;
    Int max_memory_ = 0, wake_bytes_ = 0, waiting_bytes_ = 0, stale_until_ = 0, stopped_ns_ = 0;
    std::unique_ptr<Ticker> writer_;
};

// The process's recorder. A forked child gets a new one, since the parent's locks and threads are not its own.
Recorder& recorder();

// The user's code goes on whatever a vendor's library does, and the trace says what happened.
template <class Action>
void noting_failure(Action action) {
    try {
        action();
    } catch (const std::exception& error) {
        recorder().note({"collector_error", error.what()});
    }
}

}  // namespace gpuprof
