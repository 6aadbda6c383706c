#include "ops/noise/chunks.h"

#include "base/arith.h"
#include "kernels/convert/convert.h"

#include <string.h>

void stk_add_noise_by_chunks(stk_workspace *ws, stk_type type,
                             void (*add)(stk_noise_chunk *chunk, const void *args))
{
    const stk_tensor *in = stk_input(ws, 0), *out = stk_output(ws, 0);
    const int64_t volume = stk_tensor_volume(in), size = (int64_t)stk_type_size(in->type);
    stk_noise_chunk chunk = {
        .kernels = stk_noise_kernels_for(stk_simd_level()),
        .stream = stk_sample_random(ws),
        .type = type,
    };

    for (int64_t done = 0; done < volume; done += STK_NOISE_CHUNK, chunk.number++) {
        const int64_t count = STK_MIN(volume - done, STK_NOISE_CHUNK);

        if (count < STK_NOISE_CHUNK)
            memset(chunk.doubles, 0, sizeof chunk.doubles);
        stk_convert(chunk.doubles, type, (const char *)in->data + done * size, in->type, count);
        add(&chunk, stk_args(ws));
        stk_convert((char *)out->data + done * size, out->type, chunk.doubles, type, count);
    }
}

stk_noisy_data stk_noisy_data_of(const stk_workspace *ws)
{
    const stk_tensor *in = stk_input(ws, 0);
    const stk_random stream = stk_sample_random(ws);

    return (stk_noisy_data){
        .to = stk_address_of(stk_output(ws, 0)->data),
        .from = stk_address_of(in->data),
        .type = in->type,
        .count = stk_tensor_volume(in),
        .key = stream.key,
        .ticket = stream.ticket,
    };
}
