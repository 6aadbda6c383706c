/* Tensors and strings: by their recipes, but for the wild choices. */
#include "../fuzz.h"
#include "files.h"
#include "kernels/convert/convert.h"
#include "tensor/type.h"
#include "trial.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { MAX_VOLUME = 1 << 14, MAX_FILE_BYTES = 4096, MAX_ITEMS = 16, FEW = 16 };

/* Each may also be negated. Integer types saturate, and so reach their extremes. */
static const double wild_numbers[] = {
    0,      1,       2,       0.5,      1e-3,     1e-9,   1e-20,         FLT_MIN,
    1e-42,  5e-324,  9,       100,      255,      256,    1000,          4097,
    8191,   32768,   65536,   1e6,      0x1p24,   0x1p30, 2147483520,    INT32_MAX,
    0x1p31, 0x1p32,  0x1p40,  0x1p53,   0x1p61,   0x1p62, 0x1p63 - 1024, 0x1p63,
    1e20,   FLT_MAX, DBL_MAX, INFINITY, INFINITY, NAN,    NAN,           NAN};
static const int64_t wild_extents[] = {0, 0, 1, 1, 1, 1, 2, 3, 4, 5, 8, 9, 65, 300, 5000};
static const int64_t huge_extents[] = {1 << 24, INT32_MAX, 1LL << 32, 1LL << 40, 1LL << 59};
static const char *const wild_words[] = {"",     "?",        "HH",   "CC",       "F",         "FF",
                                         "WHC",  "HCW",      "HWCF", "ABCDEFGH", "ABCDEFGHI", "***",
                                         "%s%n", "\xff\xfe", "$99",  "[",        "{0..9"};

void draw_extents(trial *t)
{
    static const int64_t channels[] = {3, 3, 3, 3, 1, 1, 4, 2};
    dice *d = &t->dice;
    const bool is_ragged = one_in(d, 2);
    int64_t *first = t->extents[0];

    first['B'] = t->batch_size;
    first['C'] = PICK(d, channels);
    first['K'] = 1 + roll(d, 5);
    first['L'] = 256;
    for (int i = 0; i < t->batch_size; i++) {
        int64_t *extents = memmove(t->extents[i], first, sizeof t->extents[i]);
        if (i > 0 && !is_ragged)
            continue;
        extents['H'] = 1 + (12 + roll(d, 24)) % 24;
        extents['W'] = 1 + (16 + roll(d, 70)) % 70;
        if (first['K'] == 5) { /* Some kernels are only for larger, round sizes. */
            extents['H'] += 24;
            extents['W'] = (int64_t)stk_align_up((size_t)extents['W'], 32);
        }
        extents['D'] = 1 + roll(d, 4);
        extents['F'] = 1 + roll(d, 3);
        extents['N'] = 1 + roll(d, 12);
        for (const char *letter = "HWCDFNK"; *letter; letter++)
            if (goes_wild(d, WILD_EXTENT) && one_in(d, 2))
                extents[(int)*letter] = PICK(d, wild_extents);
        if (goes_wild(d, WILD_EXTENT)) {
            extents[(int)"HWCFN"[roll(d, 5)]] = PICK(d, huge_extents);
            extents[(int)"HWCFN"[roll(d, 5)]] = 0;
        }
    }
}

char *draw_form(trial *t, const char *forms)
{
    size_t count = 1;

    for (const char *c = forms; *c; c++)
        count += *c == '|';
    for (int skipped = roll(&t->dice, count); skipped > 0; skipped--)
        forms = strchr(forms, '|') + 1;
    const size_t length = strcspn(forms, "|");
    return memcpy(take(t, length + 1), forms, length);
}

static char *path_of(trial *t, const char *name)
{
    const size_t size = strlen(fuzz_folder()) + strlen(name) + 2;
    char *path = take(t, size);

    snprintf(path, size, "%s/%s", fuzz_folder(), name);
    return path;
}

stk_strings draw_strings(trial *t, const recipe *r)
{
    const char **items = take(t, MAX_ITEMS * sizeof *items);
    char *form = draw_form(t, r->forms);
    const bool is_list = !strpbrk(form, "{:$."), is_paths = r->flags & PATHS;
    int count = 0;

    while (form) {
        const char *item = strsep(&form, is_list || (is_paths && *form != '{') ? "," : "");
        if (goes_wild(&t->dice, WILD_FORM))
            item = PICK(&t->dice, wild_words);
        items[count++] = is_paths ? path_of(t, item) : item;
    }
    return (stk_strings){items,
                         goes_wild(&t->dice, WILD_FORM) ? roll(&t->dice, (size_t)count) : count};
}

static stk_tensor draw_file(trial *t, const recipe *r)
{
    char *path = path_of(t, draw_form(t, r->forms));
    stk_tensor file = {
        .data = path, .type = STK_UINT8, .ndim = 1, .shape = {(int64_t)strlen(path)}};

    if (r->flags & FILES) {
        file.source = path;
        FILE *stream = fopen(path, "rb");
        REQUIRE(stream);
        file.data = take(t, MAX_FILE_BYTES);
        file.shape[0] = (int64_t)fread(file.data, 1, MAX_FILE_BYTES, stream);
        fclose(stream);
        if (goes_wild(&t->dice, WILD_FORM)) {
            file.shape[0] = file.shape[0] * roll(&t->dice, 16) / 16;
            t->has_cut_file = true;
        }
    }
    stk_tensor_set_dense_strides(&file);
    return file;
}

static stk_type draw_type(dice *d, const recipe *r, const stk_param *param)
{
    static const stk_type usual[] = {STK_UINT8, STK_UINT8, STK_UINT8, STK_FLOAT32};
    const stk_param_kind kind = param ? param->kind : STK_PARAM_TENSOR;

    if (kind == STK_PARAM_INT || kind == STK_PARAM_INTS)
        return goes_wild(d, WILD_FORM) ? STK_FLOAT64 : STK_INT64;
    if (kind == STK_PARAM_FLOAT || kind == STK_PARAM_FLOATS)
        return STK_FLOAT64;
    if (!(r->flags & (BYTES | FLOATS | INTEGERS)) && !param ? one_in(d, 4) : one_in(d, 12))
        return (stk_type)roll(d, STK_TYPE_COUNT);
    if (r->flags & (FLOATS | INTEGERS))
        return r->flags & FLOATS ? STK_FLOAT32 : one_in(d, 4) ? STK_INT64 : STK_INT32;
    if (r->flags & BYTES)
        return one_in(d, 6) ? STK_FLOAT32 : STK_UINT8;
    return param ? STK_FLOAT32 : PICK(d, usual);
}

static char *draw_wild_form(trial *t)
{
    static const char letters[] = "HWCDFNK0011112349";
    char *form = take(t, STK_MAX_RANK + 1);

    for (int axis = roll(&t->dice, one_in(&t->dice, 4) ? STK_MAX_RANK + 1 : 4); axis-- > 0;)
        form[axis] = letters[roll(&t->dice, sizeof letters - 1)];
    return form;
}

/* Only an empty tensor keeps huge extents. */
static void shape_by(stk_tensor *tensor, const char *form, const int64_t *extents)
{
    tensor->ndim = (int)strlen(form);
    for (int axis = 0; form[axis]; axis++)
        tensor->shape[axis] = form[axis] <= '9' ? form[axis] - '0' : extents[(int)form[axis]];
    for (;;) {
        double volume = 1, room = 8;
        int64_t *longest = tensor->shape;
        for (int64_t *extent = longest; extent < tensor->shape + tensor->ndim; extent++) {
            volume *= (double)*extent;
            room *= (double)STK_MAX(*extent, 1);
            longest = *extent > *longest ? extent : longest;
        }
        if (volume <= MAX_VOLUME && room < 0x1p63)
            return;
        *longest /= 2;
    }
}

static double draw_wild_number(dice *d, const stk_param *param)
{
    const double number = PICK(d, wild_numbers) * (one_in(d, 3) ? -1 : 1);

    if (param && param->min < param->max && !one_in(d, 4))
        return STK_CLAMP(number, param->min, param->max);
    return number;
}

static double plausible(const recipe *r, const stk_param *param, stk_type type, int byte)
{
    double low = r->low, high = r->high;

    if (param && param->min < param->max) {
        low = STK_CLAMP(low, param->min, param->max);
        high = STK_CLAMP(high, param->min, param->max);
    }
    if (!stk_type_is_float(type))
        return low + byte % ((int)(high - low) + 1);
    return low + (high - low) * (byte % 2 ? byte / 255.0 : byte / 2 % 7 / 6.0);
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A few numbers are rolled one by one. More come from a seed, so that inputs stay short. */
static void fill_plausibly(trial *t, const recipe *r, const stk_param *param,
                           const stk_tensor *tensor, double *numbers)
{
    const int64_t count = stk_tensor_volume(tensor), rank = STK_MAX(t->extents[0]['R'], 1);
    const int64_t row = tensor->ndim ? tensor->shape[tensor->ndim - 1] : 1;
    const int seed = roll(&t->dice, 256);
    uint32_t state = (uint32_t)seed;

    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || seed % 8 != 7) /* or else it is flat */
            state = state * 1664525 + 1013904223;
        const int byte = count <= FEW ? roll(&t->dice, 256) : (int)(state >> 24);
        numbers[i] = r->flags & AXES ? (double)((seed + (seed & 128 ? count - i : i)) % rank)
                                     : plausible(r, param, tensor->type, byte);
    }
    for (int64_t i = 0; (r->flags & RISING) && i < count; i += row)
        qsort(numbers + i, (size_t)row, sizeof *numbers, compare_numbers);
}

static void add_wild_numbers(dice *d, const stk_param *param, double *numbers, int64_t count)
{
    for (int64_t i = 0; i < STK_MIN(count, 4); i++) {
        if (!goes_wild(d, WILD_NUMBER) || (i > 0 && one_in(d, 2)))
            continue;
        const double number = draw_wild_number(d, param);
        const int64_t step = 1 + roll(d, (size_t)STK_MIN(count, 256));
        for (int64_t at = step - 1; at < count; at += step)
            numbers[at] = number;
    }
}

static int64_t parse_literal(const char *form, double *numbers)
{
    int64_t count = 0;

    for (char *end = NULL; *form; form = end + (*end == ','))
        numbers[count++] = strtod(form, &end);
    return count;
}

static void fill(trial *t, const recipe *r, const stk_param *param, const char *literal,
                 stk_tensor *tensor)
{
    static double numbers[MAX_VOLUME];

    if (literal) {
        tensor->ndim = 1;
        tensor->shape[0] = parse_literal(literal, numbers);
    } else {
        fill_plausibly(t, r, param, tensor, numbers);
    }
    add_wild_numbers(&t->dice, param, numbers, stk_tensor_volume(tensor));
    tensor->data = take(t, stk_tensor_bytes(tensor));
    stk_convert(tensor->data, tensor->type, numbers, STK_FLOAT64, stk_tensor_volume(tensor));
    stk_tensor_set_dense_strides(tensor);
}

static void draw_layout(dice *d, const recipe *r, const char *form, stk_tensor *model)
{
    const bool is_labelled = (r->flags & LABELLED) || form[0] == 'F';

    if (is_labelled ? !one_in(d, 8) : goes_wild(d, WILD_FORM))
        stk_tensor_set_layout(model, form);
    for (char *letter = model->layout; *letter; letter++)
        *letter = *letter <= '9' ? 'C' : *letter;
}

stk_tensor *draw_batch(trial *t, const recipe *r, const stk_param *param, const stk_tensor *first)
{
    stk_tensor *samples = take(t, MAX_BATCH * sizeof *samples);
    dice *d = &t->dice;
    /* Wild bytes would be a path out of the folder. */
    const bool is_wild = !(r->flags & PATHS) && goes_wild(d, WILD_FORM);
    const bool is_twin = (r->flags & TWIN) && !is_wild;
    const char *form = is_wild ? draw_wild_form(t) : draw_form(t, r->forms);
    const char *literal = (r->flags & LITERAL) && !is_wild ? form : NULL;
    const bool is_one = param && (param->kind == STK_PARAM_INT || param->kind == STK_PARAM_FLOAT);
    stk_tensor model = {.type = draw_type(d, r, param)};

    if (!literal && !(r->flags & (FILES | PATHS)))
        draw_layout(d, r, is_one &&!is_wild ? form = "" : form, &model);
    for (int i = 0; i < t->batch_size; i++) {
        if ((r->flags & (FILES | PATHS)) && !is_wild) {
            samples[i] = draw_file(t, r);
            continue;
        }
        samples[i] = is_twin ? first[i] : model;
        if (!is_twin && !literal)
            shape_by(&samples[i], form, t->extents[i]);
        fill(t, r, param, literal, &samples[i]);
    }
    return samples;
}
