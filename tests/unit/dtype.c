#include "data/dtype.h"

#include "check.h"

/* Every code survives a round trip, and the values around each midpoint round the right way. */
static void every_code(struct narrow_float format) {
    for (uint32_t code = 0; code < (2U << (format.exponent_bits + format.fraction_bits)) - 1;
         code++) {
        double value = widen(code, format), next = widen(code + 1, format),
               middle = (value + next) / 2;
        if (!isnan(value))
            CHECK(narrow(value, format) == code);
        if (!isfinite(middle))
            continue;
        CHECK(narrow(middle, format) == code + code % 2);
        CHECK(narrow(nextafter(middle, value), format) == code);
        CHECK(narrow(nextafter(middle, next), format) == code + 1);
    }
}

static void known_values(void) {
    CHECK(widen(0x3c00, F16_FORMAT) == 1 && widen(0xc040, BF16_FORMAT) == -3 &&
          widen(0x38, F8_FORMAT) == 1);
    CHECK(widen(0x7bff, F16_FORMAT) == dtypes[TYPE_F16].largest &&
          widen(1, F16_FORMAT) == dtypes[TYPE_F16].smallest);
    CHECK(widen(0x7f7f, BF16_FORMAT) == dtypes[TYPE_BF16].largest &&
          widen(1, BF16_FORMAT) == dtypes[TYPE_BF16].smallest);
    CHECK(widen(0x7e, F8_FORMAT) == dtypes[TYPE_F8].largest &&
          widen(1, F8_FORMAT) == dtypes[TYPE_F8].smallest);
    CHECK(narrow(65519.9, F16_FORMAT) == 0x7bff && narrow(65520, F16_FORMAT) == 0x7c00);
    CHECK(narrow(-1e300, BF16_FORMAT) == 0xff80 && isnan(widen(narrow(465, F8_FORMAT), F8_FORMAT)));
}

static void poison_is_no_ordinary_nan(void) {
    for (enum element_type type = 0; type < TYPE_COUNT; type++) {
        _Alignas(double) char element[sizeof(double)];
        if (dtypes[type].is_integer || result_type(type) != type)
            continue;
        memset(element, poison_of(type), sizeof element);
        CHECK(is_poison(type, element, 0) && isnan(load_real(type, element, 0)));
        store_real(type, element, 0, NAN);
        CHECK(!is_poison(type, element, 0) && isnan(load_real(type, element, 0)));
    }
}

int main(void) {
    every_code(F16_FORMAT);
    every_code(BF16_FORMAT);
    every_code(TF32_FORMAT);
    every_code(F8_FORMAT);
    known_values();
    poison_is_no_ordinary_nan();
    return checks_finish();
}
