// Takes NVTX ranges straight from the libraries that make them. NVTX_INJECTION64_PATH names this library
// and not libcupti, so ranges do not depend on which CUPTI is used, nor on its being attached.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <set>

#include "core/per_process.hpp"
#include "core/ranges.hpp"
#include "gpuprof.h"

namespace gpuprof {
namespace {

// A registered string or a domain is the address of its text, which is kept for good.
const std::string* kept(std::string text) {
    struct Texts {
        std::mutex mutex;
        std::set<std::string> all;
    };
    Texts& texts = per_process<Texts>();
    std::lock_guard lock(texts.mutex);
    return &*texts.all.insert(std::move(text)).first;
}

std::string text_of(const char* text) { return text ? text : ""; }

std::string text_of(const wchar_t* text) {
    std::string out;
    for (; text && *text; ++text) {
        auto code = static_cast<std::uint32_t>(*text);
        int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        out += static_cast<char>(more ? 0xFF80 >> more | code >> 6 * more : code);
        while (more--) out += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
    }
    return out;
}

std::string text_of(const nvtxEventAttributes_t* event) {
    if (event && event->messageType == NVTX_MESSAGE_TYPE_ASCII) return text_of(event->message.ascii);
    if (event && event->messageType == NVTX_MESSAGE_TYPE_UNICODE) return text_of(event->message.unicode);
    if (event && event->messageType == NVTX_MESSAGE_TYPE_REGISTERED && event->message.registered)
        return *reinterpret_cast<const std::string*>(event->message.registered);
    return "";
}

Ranges::Stack stack_of(nvtxDomainHandle_t domain) {
    return domain ? reinterpret_cast<Ranges::Stack>(domain) : Ranges::kVendorStack;
}

template <class Text>
void mark(const Text* text) { ranges().mark(text_of(text)); }
template <class Text>
nvtxRangeId_t begin(const Text* text) { return ranges().begin(text_of(text)); }
void end(nvtxRangeId_t id) { ranges().end(id); }
template <class Text>
int push(const Text* text) { return ranges().push(Ranges::kVendorStack, text_of(text)); }
int pop() { return ranges().pop(Ranges::kVendorStack); }

using Event = nvtxEventAttributes_t;
void domain_mark(nvtxDomainHandle_t, const Event* event) { mark(event); }
nvtxRangeId_t domain_begin(nvtxDomainHandle_t, const Event* event) { return begin(event); }
void domain_end(nvtxDomainHandle_t, nvtxRangeId_t id) { end(id); }
int domain_push(nvtxDomainHandle_t domain, const Event* event) { return ranges().push(stack_of(domain), text_of(event)); }
int domain_pop(nvtxDomainHandle_t domain) { return ranges().pop(stack_of(domain)); }
template <class Text>
const void* create_domain(const Text* name) { return kept(text_of(name)); }
template <class Text>
const void* register_string(nvtxDomainHandle_t, const Text* text) { return kept(text_of(text)); }

class Module {
   public:
    Module(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
        if (!callbacks.GetModuleFunctionTable(module, &table_, &size_)) size_ = 0;
    }

    template <class Function>
    Module& set(unsigned id, Function* function) {
        if (id < size_ && table_[id]) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
        return *this;
    }

   private:
    NvtxFunctionTable table_ = nullptr;
    unsigned size_ = 0;
};

}  // namespace
}  // namespace gpuprof

// Each library that embeds NVTX calls this once, at its own first NVTX call.
extern "C" GPUPROF_API int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
    using namespace gpuprof;
    auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
    if (!callbacks) return 0;
    Module(*callbacks, NVTX_CB_MODULE_CORE)
        .set(NVTX_CBID_CORE_MarkEx, mark<Event>).set(NVTX_CBID_CORE_MarkA, mark<char>).set(NVTX_CBID_CORE_MarkW, mark<wchar_t>)
        .set(NVTX_CBID_CORE_RangeStartEx, begin<Event>).set(NVTX_CBID_CORE_RangeStartA, begin<char>)
        .set(NVTX_CBID_CORE_RangeStartW, begin<wchar_t>).set(NVTX_CBID_CORE_RangeEnd, end)
        .set(NVTX_CBID_CORE_RangePushEx, push<Event>).set(NVTX_CBID_CORE_RangePushA, push<char>)
        .set(NVTX_CBID_CORE_RangePushW, push<wchar_t>).set(NVTX_CBID_CORE_RangePop, pop);
    Module(*callbacks, NVTX_CB_MODULE_CORE2)
        .set(NVTX_CBID_CORE2_DomainMarkEx, domain_mark)
        .set(NVTX_CBID_CORE2_DomainRangeStartEx, domain_begin).set(NVTX_CBID_CORE2_DomainRangeEnd, domain_end)
        .set(NVTX_CBID_CORE2_DomainRangePushEx, domain_push).set(NVTX_CBID_CORE2_DomainRangePop, domain_pop)
        .set(NVTX_CBID_CORE2_DomainCreateA, create_domain<char>).set(NVTX_CBID_CORE2_DomainCreateW, create_domain<wchar_t>)
        .set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<char>)
        .set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<wchar_t>);
    return 1;
}
