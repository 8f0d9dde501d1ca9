// A library that marks ranges with NVIDIA's real NVTX headers, as a framework does.
#include <nvtx3/nvToolsExt.h>

extern "C" {

void push(const char* name) { nvtxRangePushA(name); }
void push_wide(const wchar_t* name) { nvtxRangePushW(name); }
void pop() { nvtxRangePop(); }
uint64_t begin(const char* name) { return nvtxRangeStartA(name); }
void end(uint64_t id) { nvtxRangeEnd(id); }

void push_in_domain(const char* name) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, name);
    nvtxDomainRangePushEx(domain, &event);
}

void pop_in_domain() { nvtxDomainRangePop(nvtxDomainCreateA("library")); }
}
