// Loaded into the server with --import. The product has no flag that could hold its clock back.
const now = Date.parse(process.env.FIXED_CLOCK);
Date.now = () => now;
