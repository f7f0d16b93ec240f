// Some compilers accept target_clones, yet cannot link a call to it from another file.
int twice(int value);

int main() { return twice(0); }
