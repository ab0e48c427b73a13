uniform float time;

float wave(float x) { return 0.5 + 0.35 * sin(x * 6.0 + time * 2.0); }
