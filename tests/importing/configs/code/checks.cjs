module.exports = { isShort: async (output) => output.length < 3 };
