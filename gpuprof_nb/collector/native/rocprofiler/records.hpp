// rocprofiler-sdk's buffered records, translated into rows.
#pragma once

#include "amd/calls.hpp"
#include "amd/devices.hpp"
#include "rocprofiler/abi.hpp"

namespace gpuprof::rocprofiler {

class Records {
   public:
    Records(amd::Calls& calls, amd::Devices& devices) : calls_(calls), devices_(devices) {}

    void add_agent(const Agent& agent);
    // The only source of kernels' names. They are kept after an unload, since records may come later.
    void add_symbol(const KernelSymbol& symbol);
    void deliver(RecordHeader** headers, std::size_t count, std::uint64_t drops_so_far);

   private:
    struct Symbol {
        std::string name;
        Int registers, accum_registers, scalar_registers;
    };

    Int ordinal_of(Handle agent);
    void add(const DispatchRecord& record);
    void add(const CopyRecord& record);

    amd::Calls& calls_;
    amd::Devices& devices_;
    std::unordered_map<Handle, Int> gpu_nodes_;  // complete before any record
    std::atomic<std::uint64_t> drops_{0};
    std::mutex mutex_;
    std::unordered_map<std::uint64_t, Symbol> symbols_;
};

}  // namespace gpuprof::rocprofiler
