export default class Shop {
  constructor(options) {
    this.state = options.config.state;
  }
  id() {
    return "shop";
  }
  async callApi(asked, { vars }) {
    return { output: { asked, n: vars.n, state: this.state } };
  }
}
