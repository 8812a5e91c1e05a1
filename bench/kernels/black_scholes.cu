// Cumulative normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
__device__ float normal_cdf(float x)
{
    float t = 1.0f / (1.0f + 0.2316419f * fabsf(x));
    float poly = t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f
               + t * (-1.821255978f + t * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * x * x) * poly;
    return x > 0.0f ? 1.0f - tail : tail;
}

__global__ void black_scholes(int n, float rate, float sigma, const float *spot,
                              const float *strike, const float *years, float *call, float *put)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float s = spot[i], k = strike[i], t = years[i];
    float spread = sigma * sqrtf(t);
    float d1 = (logf(s / k) + (rate + 0.5f * sigma * sigma) * t) / spread;
    float p1 = normal_cdf(d1);
    float p2 = normal_cdf(d1 - spread);
    float discounted = k * expf(-rate * t);
    call[i] = s * p1 - discounted * p2;
    put[i] = discounted * (1.0f - p2) - s * (1.0f - p1);
}
