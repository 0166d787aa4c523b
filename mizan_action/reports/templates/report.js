// Starts report.html on the cases that it carries.

if (byId("cases")) browse(readCases(dataOf("case-data").filter(Boolean), dataOf("case-fields")));
