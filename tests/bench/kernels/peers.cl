// The benchmark's kernels in OpenCL C, with the algorithms, arguments and workgroups of the WAVE
// ones. PoCL and Oclgrind have no sub-groups or half arithmetic on a CPU, so local memory stands in
// for the collectives, and f16 is only loaded and stored.

kernel void saxpy(global const float *x, global const float *y, global float *z, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n)
        z[i] = a * x[i] + y[i];
}

kernel void nbody(global const float *bodies, global float *out, uint n) {
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
    float ax = 0, ay = 0, az = 0;
    for (uint j = 0; j < n; j++) {
        global const float *other = bodies + 4 * j;
        float dx = other[0] - x, dy = other[1] - y, dz = other[2] - z;
        float inverse = rsqrt(0.01f + dx * dx + dy * dy + dz * dz);
        float pull = other[3] * (inverse * inverse * inverse);
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    out[3 * i] = ax;
    out[3 * i + 1] = ay;
    out[3 * i + 2] = az;
}

kernel void hash(global uint *out, uint rounds, uint n) {
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    uint h = i;
    for (uint round = 0; round < rounds; round++)
        h = (h ^ h >> 15) * 0x2c1b3c6d + round;
    out[i] = h;
}

kernel void mandelbrot(global uint *steps, uint width, uint height, uint limit) {
#pragma OPENCL FP_CONTRACT OFF
    uint column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= height)
        return;
    float cx = (column + 0.5f) / width * 3 - 2, cy = (row + 0.5f) / height * 2.5f - 1.25f;
    float x = 0, y = 0;
    uint step = 0;
    for (; step < limit && x * x + y * y <= 4; step++) {
        float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
    }
    steps[row * width + column] = step;
}

kernel void collatz(global const uint *starts, global uint *steps, uint n) {
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    uint count = 0;
    for (uint x = starts[i]; x != 1; count++)
        x = x & 1 ? 3 * x + 1 : x / 2;
    steps[i] = count;
}

kernel void gather(global const uint *table, global const uint *index, global uint *out, uint n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = table[index[i]];
}

kernel void scatter(global const uint *in, global const uint *index, global uint *out, uint n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[index[i]] = in[i];
}

kernel void stencil(global const float *in, global float *out, uint width, uint height) {
    size_t x = get_global_id(0) + 1, y = get_global_id(1) + 1;
    if (x < width - 1 && y < height - 1) {
        size_t i = y * width + x;
        out[i] = (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]) * 0.25f;
    }
}

kernel void matmul(global const float *a, global const float *b, global float *c, uint m, uint n,
                   uint k) {
    local float tile_a[16][16], tile_b[16][16];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint start = 0; start < k; start += 16) {
        tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        tile_b[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 16; i++)
            sum += tile_a[y][i] * tile_b[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}

kernel void reduction(global const uint *in, global uint *sum, uint n) {
    local uint subtotal[256];
    size_t thread = get_local_id(0);
    uint own = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        own += in[i];
    subtotal[thread] = own;
    for (uint left = 128; left; left /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread < left)
            subtotal[thread] += subtotal[thread + left];
    }
    if (thread == 0)
        atomic_add(sum, subtotal[0]);
}

kernel void histogram(global const uchar *bytes, global uint *bins, uint shift, uint n) {
    local uint count[256];
    size_t thread = get_local_id(0);
    count[thread] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&count[bytes[i] >> shift]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread < 256 >> shift)
        atomic_add(&bins[thread], count[thread]);
}

kernel void bincount(global const uint *keys, global uint *bins, uint n) {
    size_t i = get_global_id(0);
    if (i < n)
        atomic_inc(&bins[keys[i]]);
}

// One thread in 32 does the work of a wave's collective, here and below: on a CPU that is faster
// than a tree of barriers.
kernel void scan(global const uint *in, global uint *out, uint n) {
    local uint sums[256], before[8];
    size_t thread = get_local_id(0), row = get_group_id(0) * n;
    uint running = 0;
    for (uint start = 0; start < n; start += 256) {
        size_t i = start + thread;
        sums[thread] = i < n ? in[row + i] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread % 32 == 0)
            for (int lane = 1; lane < 32; lane++)
                sums[thread + lane] += sums[thread + lane - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread == 0)
            for (int wave = 0; wave < 8; wave++) {
                before[wave] = running;
                running += sums[wave * 32 + 31];
            }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < n)
            out[row + i] = before[thread / 32] + sums[thread];
    }
}

kernel void row_share(global const float *in, global float *out, uint n) {
    local float values[256], sums[8];
    size_t i = get_global_id(0), thread = get_local_id(0);
    values[thread] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread % 32 == 0) {
        float sum = 0;
        for (int lane = 0; lane < 32; lane++)
            sum += values[thread + lane];
        sums[thread / 32] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        out[i] = values[thread] / sums[thread / 32];
}

float rounded_to_half(float x) {
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return vload_half(0, (half *)&bits);
}

kernel void cubic_f16(global const half *in, global half *out, uint n) {
    size_t i = get_global_id(0);
    if (i < n) {
        float x = vload_half(i, in);
        float y = rounded_to_half(0.125f * x + 0.25f);
        y = rounded_to_half(y * x + 0.5f);
        vstore_half(y * x + 1, i, out);
    }
}

kernel void libm(global const float *in, global float *out, uint n) {
    size_t i = get_global_id(0);
    if (i < n) {
        float x = in[i];
        out[i] = exp2(-x) * sin(8 * x) + log2(1 + x) * cos(3 * x);
    }
}

kernel void gemm(global const float *a, global const float *b, global float *c, uint m, uint n,
                 uint k) {
    local float tile_a[8][128], tile_b[8][128];
    uint x = get_local_id(0), y = get_local_id(1);
    uint left = get_group_id(0) * 128, top = get_group_id(1) * 128;
    float sums[8][8] = {{0}};
    for (uint start = 0; start < k; start += 8) {
        for (uint e = y * 16 + x; e < 1024; e += 256) {
            uint row = top + e / 8, column = start + e % 8;
            tile_a[e % 8][e / 8] = row < m && column < k ? a[row * k + column] : 0;
            row = start + e / 128, column = left + e % 128;
            tile_b[e / 128][e % 128] = row < k && column < n ? b[row * n + column] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 0; step < 8; step++)
#pragma unroll
            for (int i = 0; i < 8; i++)
#pragma unroll
                for (int j = 0; j < 8; j++)
                    sums[i][j] += tile_a[step][y + 16 * i] * tile_b[step][x + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            uint row = top + y + 16 * i, column = left + x + 16 * j;
            if (row < m && column < n)
                c[row * n + column] = sums[i][j];
        }
}
