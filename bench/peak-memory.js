// Loaded with --import, to tell a finished command's peak memory in KiB.
process.on('exit', () => process.stderr.write(`\n${process.resourceUsage().maxRSS}`));
