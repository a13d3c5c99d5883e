#include "measure/peaks.h"

#include <math.h>
#include <string.h>

/* Multiply-adds a clock on one multiprocessor, from NVIDIA's architecture papers. 0 is unknown:
 * where GeForce and professional cards share a chip, their tensor cores run at different rates. */
struct chip {
    int capability;
    const char *architecture;
    int f32, f64, tensor_16_bit;
};

static const struct chip chips[] = {
    {.capability = 50, .architecture = "Maxwell", .f32 = 128, .f64 = 4},
    {.capability = 52, .architecture = "Maxwell", .f32 = 128, .f64 = 4},
    {.capability = 60, .architecture = "Pascal", .f32 = 64, .f64 = 32},
    {.capability = 61, .architecture = "Pascal", .f32 = 128, .f64 = 4},
    {.capability = 70, .architecture = "Volta", .f32 = 64, .f64 = 32, .tensor_16_bit = 512},
    {.capability = 75, .architecture = "Turing", .f32 = 64, .f64 = 2},
    {.capability = 80, .architecture = "Ampere", .f32 = 64, .f64 = 64, .tensor_16_bit = 1024},
    {.capability = 86, .architecture = "Ampere", .f32 = 128, .f64 = 2},
    {.capability = 87, .architecture = "Ampere", .f32 = 128},
    {.capability = 89, .architecture = "Ada", .f32 = 128, .f64 = 2},
    {.capability = 90, .architecture = "Hopper", .f32 = 128, .f64 = 128, .tensor_16_bit = 2048},
    {.capability = 100, .architecture = "Blackwell", .f32 = 128, .f64 = 64, .tensor_16_bit = 4096},
    {.capability = 103, .architecture = "Blackwell", .f32 = 128},
    {.capability = 110, .architecture = "Blackwell", .f32 = 128},
    {.capability = 120, .architecture = "Blackwell", .f32 = 128, .f64 = 2},
    {.capability = 121, .architecture = "Blackwell", .f32 = 128},
};

static struct chip chip_of(const struct device_facts *facts) {
    for (int i = 0; i < LENGTH_OF(chips); i++)
        if (chips[i].capability == facts->capability)
            return chips[i];
    return (struct chip){0};
}

const char *architecture_name(const struct device_facts *facts) {
    return chip_of(facts).architecture;
}

static bool is_whole_card(const struct device_facts *facts) {
    return facts->is_gpu && !facts->is_mig && facts->integrated == 0;
}

int64_t core_count(const struct device_facts *facts) {
    int64_t cores = chip_of(facts).f32 * facts->multiprocessors;
    return is_whole_card(facts) && cores > 0 ? cores : COUNT_UNKNOWN;
}

double peak_bytes_per_s(const struct device_facts *facts) {
    if (!is_whole_card(facts) || facts->memory_clock_hz <= 0 || facts->memory_bus_bits <= 0)
        return NAN;
    return 2.0 * (double)facts->memory_clock_hz * (double)facts->memory_bus_bits / 8;
}

static bool is_model(const struct device_facts *facts, const char *model) {
    const char *found = strstr(facts->name, model);
    return found && strchr(" -", found[strlen(model)]);
}

static int multiply_adds(const struct device_facts *facts, enum element_type type) {
    struct chip chip = chip_of(facts);
    /* These models have a Hopper chip with some units slowed. */
    bool slow_tensor_cores = is_model(facts, "H20");
    bool slow_f64 = slow_tensor_cores || is_model(facts, "H800");
    int tensor = slow_tensor_cores ? 0 : chip.tensor_16_bit;
    switch (type) {
    case TYPE_F32:
        return chip.f32;
    case TYPE_F64:
        return slow_f64 ? 0 : chip.f64;
    case TYPE_F16:
        return tensor;
    case TYPE_BF16:
        return chip.capability < 80 ? 0 : tensor;
    case TYPE_TF32:
        return chip.capability < 80 ? 0 : tensor / 2;
    case TYPE_F8:
        return chip.capability < 89 ? 0 : tensor * 2;
    default:
        return 0;
    }
}

double peak_flop_per_s(const struct device_facts *facts, enum element_type type) {
    int64_t per_clock = multiply_adds(facts, type) * facts->multiprocessors;
    if (!is_whole_card(facts) || per_clock <= 0 || facts->clock_hz <= 0)
        return NAN;
    return 2.0 * (double)per_clock * (double)facts->clock_hz;
}

double peak_link_bytes_per_s(struct pcie_link link) {
    static const double bits_a_lane[] = {2.5e9 * 8 / 10,   5e9 * 8 / 10,     8e9 * 128 / 130,
                                         16e9 * 128 / 130, 32e9 * 128 / 130, 64e9 * 242 / 256};
    if (link.generation < 1 || link.generation > LENGTH_OF(bits_a_lane) || link.width < 1)
        return NAN;
    return bits_a_lane[link.generation - 1] / 8 * (double)link.width;
}
