#include "data/dtype.h"

#include "check.h"

/* Every code survives a round trip, and the values around each midpoint round the right way. */
static void every_16_bit_code(int fraction_bits) {
    for (unsigned code = 0; code <= 0xffff; code++) {
        double value = widen_16_bits((uint16_t)code, fraction_bits);
        if (isnan(value))
            continue;
        CHECK(narrow_to_16_bits(value, fraction_bits) == code);
        double next = widen_16_bits((uint16_t)(code + 1), fraction_bits),
               middle = (value + next) / 2;
        if (!isfinite(next))
            continue;
        CHECK(narrow_to_16_bits(middle, fraction_bits) == code + code % 2);
        CHECK(narrow_to_16_bits(nextafter(middle, value), fraction_bits) == code);
        CHECK(narrow_to_16_bits(nextafter(middle, next), fraction_bits) == code + 1);
    }
}

static void known_values(void) {
    CHECK(widen_16_bits(0x3c00, F16_FRACTION_BITS) == 1 &&
          widen_16_bits(0xc040, BF16_FRACTION_BITS) == -3);
    CHECK(widen_16_bits(0x7bff, F16_FRACTION_BITS) == dtypes[TYPE_F16].largest);
    CHECK(widen_16_bits(0x7f7f, BF16_FRACTION_BITS) == dtypes[TYPE_BF16].largest);
    CHECK(widen_16_bits(1, F16_FRACTION_BITS) == dtypes[TYPE_F16].smallest);
    CHECK(widen_16_bits(1, BF16_FRACTION_BITS) == dtypes[TYPE_BF16].smallest);
    CHECK(narrow_to_16_bits(65519.9, F16_FRACTION_BITS) == 0x7bff);
    CHECK(narrow_to_16_bits(65520, F16_FRACTION_BITS) == 0x7c00);
    CHECK(narrow_to_16_bits(-1e300, BF16_FRACTION_BITS) == 0xff80);
}

static void poison_is_no_ordinary_nan(void) {
    for (enum element_type type = 0; type < TYPE_COUNT; type++) {
        _Alignas(double) char element[sizeof(double)];
        if (dtypes[type].is_integer)
            continue;
        memset(element, poison_of(type), sizeof element);
        CHECK(is_poison(type, element, 0) && isnan(load_real(type, element, 0)));
        store_real(type, element, 0, NAN);
        CHECK(!is_poison(type, element, 0) && isnan(load_real(type, element, 0)));
    }
}

int main(void) {
    every_16_bit_code(F16_FRACTION_BITS);
    every_16_bit_code(BF16_FRACTION_BITS);
    known_values();
    poison_is_no_ordinary_nan();
    return checks_finish();
}
