#pragma once

#include <cstring>
#include <type_traits>

namespace ptx {

// st.global.cs, of 2 to 16 bytes. The data is evicted first, so it does not displace others in L2.
template <typename Value>
__device__ void store_streaming(void *to, Value value) {
    constexpr int bytes = sizeof value;
    std::conditional_t<bytes == 16, uint4,
                       std::conditional_t<bytes == 8, uint2,
                                          std::conditional_t<bytes == 4, unsigned, unsigned short>>>
        bits;
    memcpy(&bits, &value, bytes);
    __stcs(static_cast<decltype(bits) *>(to), bits);
}

// Likewise, if `condition` holds. Around a plain store, the compiler would branch, and work out the
// address only then.
__device__ inline void store_streaming_if(bool condition, void *to, uint4 value) {
    asm volatile("{\n"
                 ".reg .pred p;\n"
                 "setp.ne.u32 p, %0, 0;\n"
                 "@p st.global.cs.v4.b32 [%1], {%2, %3, %4, %5};\n"
                 "}" ::"r"(unsigned(condition)),
                 "l"(__cvta_generic_to_global(to)), "r"(value.x), "r"(value.y), "r"(value.z),
                 "r"(value.w)
                 : "memory");
}

} // namespace ptx
