mod cases;
mod driver;
mod notation;
mod validation;
