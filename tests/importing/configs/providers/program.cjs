const [asked, , context] = process.argv.slice(2);
console.log(JSON.stringify({ asked, n: JSON.parse(context).vars.n, state: "sent" }));
