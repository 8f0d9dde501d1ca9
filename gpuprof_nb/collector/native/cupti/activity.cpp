#include "cupti/activity.hpp"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "core/recorder.hpp"

namespace gpuprof::cupti {
namespace {

// The layouts of CUDA 12.0. Later releases only append fields, so these read every one.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using MemsetRecord = CUpti_ActivityMemset4;
static_assert(offsetof(KernelRecord, name) == 104 && offsetof(KernelRecord, graphId) == 156);
static_assert(offsetof(CopyRecord, graphId) == 72 && offsetof(PeerCopyRecord, correlationId) == 60);

// The first is the kind of kernel record, which start_activity() chooses.
CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                              CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

template <class Record>
Work work_of(const Record& record) {
    Work work{Int(record.start), Int(record.end), record.correlationId, record.deviceId, record.streamId};
    if (record.graphId) work.graph_id = record.graphId;
    if (record.graphNodeId) work.graph_node_id = Int(record.graphNodeId);
    return work;
}

// Launches wait while CUPTI hands over a buffer, and hashing a long name would be most of the time spent on a record.
// Records of one kernel share the address of its name, which is certain to last only as long as their buffer.
class NamesInBuffer {
   public:
    Name of(const char* text) {
        auto [known, is_new] = names_.try_emplace(text);
        if (is_new) known->second = recorder().intern(text ? text : "<unnamed>");
        return known->second;
    }

   private:
    std::unordered_map<const char*, Name> names_;
};

Kernel kernel_of(const KernelRecord& record, NamesInBuffer& names) {
    Kernel kernel{work_of(record), names.of(record.name)};
    kernel.grid_x = record.gridX, kernel.grid_y = record.gridY, kernel.grid_z = record.gridZ;
    kernel.block_x = record.blockX, kernel.block_y = record.blockY, kernel.block_z = record.blockZ;
    kernel.registers = record.registersPerThread;
    kernel.shared_bytes = Int{record.staticSharedMemory} + record.dynamicSharedMemory;
    // CUPTI gives zero even for kernels that spill.
    if (record.localMemoryPerThread) kernel.scratch_bytes = record.localMemoryPerThread;
    return kernel;
}

const char* direction(std::uint8_t kind) {
    switch (kind) {
        case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
        case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return "h2d";
        case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
        case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return "d2h";
        case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
        case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
        case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
        case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA: return "d2d";
        case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "h2h";
        case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return "p2p";
        default: return "unknown";
    }
}

template <class Record>
Copy copy_of(const Record& record) {
    Copy copy{work_of(record), recorder().intern(direction(record.copyKind)), Int(record.bytes)};
    copy.pageable = record.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || record.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    return copy;
}

void deliver(const CUpti_Activity& record, NamesInBuffer& names) {
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record.kind == CUPTI_ACTIVITY_KIND_KERNEL) {
        recorder().add(kernel_of(reinterpret_cast<const KernelRecord&>(record), names));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        recorder().add(copy_of(reinterpret_cast<const CopyRecord&>(record)));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        auto& peers = reinterpret_cast<const PeerCopyRecord&>(record);
        Copy copy = copy_of(peers);
        copy.peer_device = peers.srcDeviceId == peers.deviceId ? peers.dstDeviceId : peers.srcDeviceId;
        recorder().add(copy);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        auto& memset = reinterpret_cast<const MemsetRecord&>(record);
        recorder().add(Copy{work_of(memset), recorder().intern("memset"), Int(memset.bytes)});
    }
}

// CUPTI keeps back a buffer until all its records are complete, and on a busy GPU the newest never is.
// So buffers are sized to fill in a fraction of a second: that is what a kill can lose.
// Each new buffer costs the launching thread about 0.1 ms.
std::size_t next_buffer_size() {
    constexpr std::size_t kSmallest = 1 << 10, kLargest = 256 << 10;
    thread_local std::size_t size = kSmallest;
    thread_local Int asked_ns = 0;
    Int now = host_ns(), filled_in = now - asked_ns;
    asked_ns = now;
    if (filled_in < 40'000'000) size = std::min(2 * size, kLargest);
    if (filled_in > 200'000'000) size = kSmallest;
    return size;
}

// CUPTI also reports a drop when another thread launches just as tracing is switched on or off. That
// launch is no part of the capture.
std::atomic<bool> drops_are_ours{false};

std::atomic<std::uint64_t> filled_buffers{0};

void count_drops(const Cupti& cupti) {
    std::size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped && drops_are_ours)
        recorder().vendor_dropped(dropped);
}

// Never declines: that crashes CUPTI before 12.9. The recorder enforces the memory limit instead.
void CUPTIAPI on_buffer_requested(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    std::size_t wanted = next_buffer_size();
    *buffer = static_cast<std::uint8_t*>(std::malloc(wanted));
    *size = *buffer ? wanted : 0;
    *most_records = 0;
}

void CUPTIAPI on_buffer_completed(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t valid_size) {
    const Cupti& cupti = *current();
    CUpti_Activity* record = nullptr;
    NamesInBuffer names;
    while (valid_size && cupti.cuptiActivityGetNextRecord(buffer, valid_size, &record) == CUPTI_SUCCESS)
        deliver(*record, names);
    std::free(buffer);
    filled_buffers += valid_size > 0;
    count_drops(cupti);
}

}  // namespace

void start_activity(const Cupti& cupti, bool serial) {
    kinds[0] = serial ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    cupti.check(cupti.cuptiActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed), "take buffers");
    for (CUpti_ActivityKind kind : kinds) cupti.check(cupti.cuptiActivityEnable(kind), "start tracing");
    count_drops(cupti);
    drops_are_ours = true;
}

void flush_activity(const Cupti& cupti, bool unfinished) {
    cupti.check(cupti.cuptiActivityFlushAll(unfinished ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0), "deliver its records");
    count_drops(cupti);
}

void stop_activity(const Cupti& cupti) {
    count_drops(cupti);
    drops_are_ours = false;
    for (CUpti_ActivityKind kind : kinds) cupti.cuptiActivityDisable(kind);
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

bool work_is_submitted_within(const Cupti& cupti, std::chrono::milliseconds time) {
    std::uint64_t before = filled_buffers;
    start_activity(cupti);
    std::this_thread::sleep_for(time);
    stop_activity(cupti);
    return filled_buffers != before;
}

// CUPTI cannot list the enabled kinds before 13.2, but it refuses serial kernel records while concurrent
// ones are on, and those are what every tracer uses.
bool is_tracing(const Cupti& cupti) {
    CUptiResult result = cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL);
    if (result == CUPTI_SUCCESS) cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_KERNEL);
    return result == CUPTI_ERROR_NOT_COMPATIBLE;
}

}  // namespace gpuprof::cupti
