static int extractDataPtrs(IValue value) {
    return value.device;
}
