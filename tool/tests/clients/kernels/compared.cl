/* Kernels whose results differ between PoCL and Oclgrind, each in its own way. Most take a buffer of
   1,024 bytes, which starts as zeros, and have 64 work-items. */

#define SECOND (__OPENCL_VERSION__ == 120)
#define I ((int)get_global_id(0))

typedef float real;
typedef struct { char kind; float distance; int id; short depth; } Hit;

kernel void count(global int *out) { out[I]++; }

/* Differs once `count` has run three times. */
kernel void late(global int *out) {
    if (I == 0) out[77] = out[0] == 3 ? __OPENCL_VERSION__ : 0;
}

kernel void rounded(global float *out) { out[I] = 1.5f + I + SECOND * 1e-5f; }

kernel void rounded_typedef(global real *out) { out[I] = 1.5f + I + SECOND * 1e-5f; }

kernel void rounded_bytes(global uchar *out) { ((global float *)out)[I] = 1.5f + I + SECOND * 1e-5f; }

kernel void rounded_hits(global Hit *out) { out[I] = (Hit){1, 1.5f + I + SECOND * 1e-5f, I, 2}; }

kernel void other_hit(global Hit *out) { out[I] = (Hit){1, 1.5f, I == 9 ? SECOND : I, 2}; }

/* As floats these bytes would agree, since only the lowest of each four differs. */
kernel void pixels(global uchar *out) { out[I] = I % 4 ? 60 : 255 * SECOND; }

kernel void rounded_pixels(global ushort *out) { out[I] = 100 + SECOND; }

kernel void beside_huge(global float *out) { out[I] = I ? 3e9f : SECOND ? -7 : 1; }

kernel void packed(global float3 *out) { vstore3((float3)(I == 1 ? 100 * SECOND : 0, 0, 0), I, (global float *)out); }

kernel void thousands(global float *out) { out[I] = 1000 + I; }

/* After `thousands`, this is what is left of terms that cancel. */
kernel void cancelled(global float *out) { out[I] = SECOND ? 1e-3f : 0; }

kernel void fast(global float *out) { out[I] = native_sqrt(4.0f) + SECOND; }

kernel void reordered(global int *out) { atomic_xchg(out + I, SECOND ? 63 - I : I); }

/* Reads the processor's clock on PoCL. */
kernel void varies(global ulong *out) {
#if SECOND
    out[I] = 1;
#else
    out[I] = __builtin_readcyclecounter();
#endif
}

/* Only a linear filter notices a step this small. */
#define READ(sampler) read_imagef(in, sampler, (float2)(1.25f + SECOND / 256.f, 0.5f)).x
constant sampler_t OWN = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void given_filter(read_only image2d_t in, global float *out, sampler_t given) { *out = READ(given); }

kernel void own_filter(read_only image2d_t in, global float *out, sampler_t given) { *out = READ(OWN); }

kernel void wrong_filter(read_only image2d_t in, global float *out, sampler_t given) {
    *out = __OPENCL_VERSION__ * READ(given);
}
