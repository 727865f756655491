// As faulty.cl, for two images of 256 by 1 pixels and a sampler without addressing.
#define PARAMETERS read_only image2d_t in, write_only image2d_t out, sampler_t bare
#define AT (int2)(get_global_id(0), 0)

constant sampler_t clamping = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float4 next(read_only image2d_t image, sampler_t sampler) {
    return read_imagef(image, sampler, AT + (int2)(1, 0)); // read-outside: pixel (256, 0), outside the image in
}

kernel void clamped(PARAMETERS) {
    write_imagef(out, AT, next(in, clamping));
}

kernel void not_clamped(PARAMETERS) {
    write_imagef(out, AT, next(in, bare));
}

kernel void shifted(PARAMETERS) {
    write_imagef(out, AT - (int2)(1, 0), read_imagef(in, AT)); // invalid-access: pixel (-1, 0)
}
