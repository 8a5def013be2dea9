// Stands for a profiler, or for any library that defines FUNCTION. It is never called.
void FUNCTION(void) {}
